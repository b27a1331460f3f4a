"""The HTTP server that each part runs: the app, its guards, health and metrics."""
