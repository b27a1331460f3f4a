"""The settings: a file per section, `model` for the whole, and `store` to load and reload it."""
