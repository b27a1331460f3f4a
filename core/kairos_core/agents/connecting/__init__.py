"""Changing a tool's settings so that it takes asks, and undoing that exactly."""
