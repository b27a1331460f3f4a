"""The JSON routes that belong to no one feature: sessions, history and settings."""
