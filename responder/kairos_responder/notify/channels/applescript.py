"""Running a fixed AppleScript. Text travels as arguments, and is never part of the source."""

from collections.abc import Sequence

from kairos_responder.notify.channels.transport import run_sender


def run_applescript(lines: Sequence[str], arguments: Sequence[str], timeout: float) -> None:
    script = [part for line in ("on run argv", *lines, "end run") for part in ("-e", line)]
    run_sender(["osascript", *script, "--", *arguments], timeout)
