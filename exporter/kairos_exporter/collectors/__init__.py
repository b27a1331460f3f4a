"""What is measured: a file per subject."""
