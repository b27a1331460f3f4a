"""Which processes exist, and which session each belongs to."""
