"""Time, as an argument, so that tests can run a night in a millisecond."""

import time
from datetime import UTC, datetime


class Clock:
    def now(self) -> float:
        """Unix seconds. Jumps when the machine sleeps or its clock is set."""
        return time.time()

    def awake(self) -> float:
        """Seconds on a scale that stands still in sleep and never jumps; for timers."""
        return time.monotonic()


def rfc3339(moment: float) -> str:
    text = datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")
