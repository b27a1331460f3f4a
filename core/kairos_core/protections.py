"""What every agent that Kairos sets to work is told to leave alone."""

PROTECTIONS = (
    "Leave alone: changes not yet committed or pushed; the user's own files; Docker itself, its"
    " images and its volumes. Never kill by name or pattern (no pkill or killall): stop only"
    " processes that you started yourself."
)
