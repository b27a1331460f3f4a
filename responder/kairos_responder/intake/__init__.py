"""Alerts coming in: the two wire formats, their routes, and the leases."""
