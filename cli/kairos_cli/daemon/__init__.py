"""Running the parts: a master, its one gunicorn worker, and their wiring inside that."""

# The variable that makes the `kairos` command a master. It names a pipe with the pickled `Launch`.
HANDOVER = "KAIROS_HANDOVER"
