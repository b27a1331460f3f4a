"""When Kairos was not watching: the machine slept, or was off, or Kairos was."""

from collections.abc import Iterable

from kairos_core.clock import Clock

MAX_GAPS = 500
# The two clocks are read a moment apart, and one of them is slewed.
TOLERANCE_SECONDS = 10


class Gaps:
    def __init__(self, clock: Clock, earlier: Iterable[tuple[float, float]] = ()) -> None:
        self.spans = tuple(earlier)[-MAX_GAPS:]
        self._clock = clock
        self._last = clock.now(), clock.awake()

    def notice(self) -> None:
        """Call it often: all the time since the last call is written off, if any of it was lost."""
        (then, was_awake), now, awake = self._last, self._clock.now(), self._clock.awake()
        if (now - then) - (awake - was_awake) > TOLERANCE_SECONDS:
            self.spans = (*self.spans, (then, now))[-MAX_GAPS:]
        self._last = now, awake

    def start_of_gap_at(self, moment: float) -> float | None:
        return next((start for start, end in self.spans if start < moment <= end), None)

    def watched_since(self, moment: float) -> float:
        """The seconds since `moment`, less the gaps."""
        # Up to the last notice only: what lies after it may yet turn out to be sleep.
        now = self._last[0]
        lost = sum(max(0, min(end, now) - max(start, moment)) for start, end in self.spans)
        return max(0, now - moment - lost)
