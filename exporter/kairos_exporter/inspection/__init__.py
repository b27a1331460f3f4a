"""Looking closer than a sample does: evidence, leftovers, and what may be signalled."""
