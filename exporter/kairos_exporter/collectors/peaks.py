"""A session's recent memory peak, which a slow scraper would miss."""

from collections import deque

from kairos_core.units import MINUTE

REPORTED_SECONDS = MINUTE


class Peaks:
    def __init__(self) -> None:
        # Times and levels. Each is later and lower than the one before, so the first is highest.
        self._peaks: deque[tuple[float, float]] = deque()

    def add(self, memory: float, now: float) -> float:
        """Returns the highest memory of the last minute."""
        peaks = self._peaks
        while peaks and peaks[-1][1] <= memory:
            peaks.pop()
        peaks.append((now, memory))
        while peaks[0][0] < now - REPORTED_SECONDS:
            peaks.popleft()
        return peaks[0][1]
