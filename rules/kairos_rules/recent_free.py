"""The free bytes of a disk or of the memory, sample by sample since the last gap."""

from array import array
from bisect import bisect_left


class RecentFree:
    """In arrays, since an hour of samples as tuples would take seven times the memory."""

    def __init__(self) -> None:
        self.times = array("d")
        self.free = array("d")

    def add(self, now: float, free: float, spacing: float, span: float) -> None:
        times = self.times
        times.append(now)
        self.free.append(free)
        # The last two give the pace. The rest only date a burst, and need not be very close.
        if len(times) > 3 and times[-3] - times[-4] < spacing:
            del times[-3], self.free[-3]
        stale = bisect_left(times, now - span)
        del times[:stale], self.free[:stale]

    def clear(self) -> None:
        del self.times[:], self.free[:]
