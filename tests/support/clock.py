from kairos_core.clock import Clock

# A Tuesday, 12:00 UTC.
NOON = 1_799_150_400.0


class FakeClock(Clock):
    def __init__(self, now=NOON):
        self._now = now
        self._awake = 1000.0

    def now(self):
        return self._now

    def awake(self):
        return self._awake

    def advance(self, seconds):
        self._now += seconds
        self._awake += seconds

    def sleep(self, seconds):
        """The machine sleeps, or its clock is set: only the wall clock moves."""
        self._now += seconds
