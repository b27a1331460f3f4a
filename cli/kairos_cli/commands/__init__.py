"""A file per command, or per few that belong together. Each imports what it needs as it runs."""
