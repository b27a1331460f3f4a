"""What the exporter, the rules and the responder share."""
