"""Telling the human: what, when, and through which channel."""
