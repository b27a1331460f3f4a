"""The highest levels that a window has reached, hour by hour."""

from array import array
from functools import lru_cache

from kairos_core.settings.unusual_use import UnusualUseSettings
from kairos_rules.series import Series


class Peaks:
    """For one series and one window. An hour that is over is worked out once, when first needed."""

    def __init__(self, series: Series, window: float, rules: UnusualUseSettings) -> None:
        self._series = series
        self._window = window
        self._hour = hour = rules.windows.hour
        self._week = max(1, round(rules.usuals.week / hour))
        self._near = int(rules.recurring_peaks.leave_out / hour)
        # The high of each hour from `_first` on, counting hours from the epoch.
        self._first = 0
        self._highs = array("d")
        # The answers change only on the hour, and are asked for at every step.
        self._top = lru_cache(maxsize=1)(self._find_top)
        self._recurring = lru_cache(maxsize=1)(self._find_recurring)

    def top(self, now: float) -> float:
        """The highest level of the week before the window."""
        return self._top(int((now - self._window) // self._hour))

    def recurring(self, now: float) -> float:
        """Likewise, apart from the hours round the top, so that a one-off excuses nothing.

        A weekly job is in that week only once, so this time last week counts too.
        """
        return self._recurring(int((now - self._window) // self._hour), int(now // self._hour))

    def highest(self, start: float, end: float) -> float:
        """Among the windows that ended in the whole hours between two recent times."""
        return max(self._between(int(start // self._hour), int(end // self._hour)), default=0.0)

    def _find_top(self, last: int) -> float:
        return max(self._between(last - self._week, last), default=0.0)

    def _find_recurring(self, last: int, present: int) -> float:
        highs, week_ago = self._between(last - self._week, last), present - self._week
        if not highs:
            return 0.0
        top = highs.index(max(highs))
        del highs[max(0, top - self._near) : top + self._near + 1]
        return max(highs + self._between(week_ago - 1, min(last, week_ago + 2)), default=0.0)

    def _between(self, first: int, last: int) -> "array[float]":
        highs, ends = self._highs, self._series.ends
        oldest = max(last - 2 * self._week, int(ends[0] // self._hour) if ends else last)
        if oldest > self._first:
            del highs[: oldest - self._first]
            self._first = oldest
        highs.extend(map(self._high, range(self._first + len(highs), last)))
        return highs[max(0, first - self._first) : max(0, last - self._first)]

    def _high(self, number: int) -> float:
        start = number * self._hour
        return self._series.largest_total(self._window, start, start + self._hour) / self._window
