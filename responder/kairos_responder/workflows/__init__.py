"""Workflows: steps that look into a problem or mend it, saved as they go."""
