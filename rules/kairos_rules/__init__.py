"""History, usuals, and the conditions that are judged on them."""
