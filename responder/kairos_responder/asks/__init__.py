"""Asking a session to clean up, and following the ask to its end."""
