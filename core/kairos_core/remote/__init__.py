"""The calls of `parts`, over HTTP, for when the parts run apart."""
