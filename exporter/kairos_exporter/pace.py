"""When the next sample is due."""

import math

from kairos_core.settings.model import Settings

# A memory runaway is reported with two fifths left, and the brake must act before a third is.
# Memory that would be gone within this many intervals leaves no room to wait a whole one.
HURRY_WITHIN = 12
HURRIED_SHARE = 0.2


class Pace:
    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None
        self._hurried_until = -math.inf

    def interval(self, settings: Settings, now: float, available_memory: float | None) -> float:
        usual, last = settings.sample_interval, self._last
        self._last = None if available_memory is None else (now, available_memory)
        if last and available_memory is not None and now > last[0]:
            fall = (last[1] - available_memory) / (now - last[0])
            if available_memory < fall * usual * HURRY_WITHIN:
                # Longer than one short interval, over which a fall may well stand still.
                self._hurried_until = now + usual
        hurried = settings.brake == "pause" and now < self._hurried_until
        return usual * HURRIED_SHARE if hurried else usual
