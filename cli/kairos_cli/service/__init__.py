"""Starting Kairos at login. The two definitions here are links to those in `deploy/`."""
