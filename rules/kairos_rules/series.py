"""One figure over time, kept as running totals, so that any window costs two look-ups."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import filterfalse
from math import inf, isnan, nan

# Intervals that miss each other by less than this many seconds are taken to touch.
_SLACK = 0.001


class Series:
    """Each point holds the mean over the interval since the point before it; NaN marks a gap."""

    __slots__ = (
        "_merged_to",
        "_observed",
        "_seen",
        "_thinned_to",
        "_total",
        "_totals",
        "ends",
        "last_end",
        "levels",
    )

    def __init__(self) -> None:
        self.ends = array("d")
        self.levels = array("f")
        # Up to each point: the level times its seconds, and the seconds that were observed.
        self._totals = array("d")
        self._seen = array("d")
        # The last of each of those, which nearly every look-up wants.
        self.last_end, self._total, self._observed = -inf, 0.0, 0.0
        self._thinned_to = self._merged_to = 0.0

    def add(self, end: float, seconds: float, level: float) -> None:
        last = self.last_end
        if end - seconds > last + _SLACK:
            last = end - seconds
            self.ends.append(last)
            self.levels.append(nan)
            self._totals.append(self._total)
            self._seen.append(self._observed)
        if end > last:
            self._total = total = self._total + level * (end - last)
            self._observed = observed = self._observed + (end - last)
            self.last_end = end
            self.ends.append(end)
            self.levels.append(level)
            self._totals.append(total)
            self._seen.append(observed)

    def prepend(self, earlier: "Series") -> None:
        """Takes over the points of `earlier` that come before its own, and uses it up."""
        if self.ends:
            earlier.keep_between(-inf, self.ends[0] + _SLACK)
        for index in range(1, len(self.ends)):
            if seconds := self._seen[index] - self._seen[index - 1]:
                total = self._totals[index] - self._totals[index - 1]
                earlier.add(self.ends[index], seconds, total / seconds)
        for name in self.__slots__:
            setattr(self, name, getattr(earlier, name))

    def latest(self, now: float) -> float | None:
        """The level of the interval that ends now."""
        return self.levels[-1] if self.last_end >= now - _SLACK else None

    def until(self, moment: float) -> tuple[float, float]:
        """The running total at a moment, and the seconds observed by then."""
        if moment >= self.last_end:
            return self._total, self._observed
        ends, totals, seen = self.ends, self._totals, self._seen
        after = bisect_right(ends, moment)
        if not after:
            return totals[0], seen[0]
        before = after - 1
        if moment == ends[before]:
            return totals[before], seen[before]
        part = (moment - ends[before]) / (ends[after] - ends[before])
        return (
            totals[before] + part * (totals[after] - totals[before]),
            seen[before] + part * (seen[after] - seen[before]),
        )

    def between(self, start: float, end: float) -> tuple[float, float]:
        """The total in a window, and how many of its seconds were observed."""
        total, seen = (self._total, self._observed) if end >= self.last_end else self.until(end)
        earlier_total, earlier_seen = self.until(start)
        return total - earlier_total, seen - earlier_seen

    def mean(self, start: float, end: float, enough: float = 0.0) -> float | None:
        """Over the observed time, if there are `enough` seconds of it."""
        total, seen = self.between(start, end)
        return total / seen if seen > _SLACK and seen >= enough - _SLACK else None

    def levels_between(self, start: float, end: float) -> list[float]:
        """Of the observed intervals that end between two times."""
        levels = self.levels[bisect_right(self.ends, start) : bisect_right(self.ends, end)]
        return list(filterfalse(isnan, levels))

    def seconds_at(self, level: float, start: float) -> float:
        """How long since `start` it has been at that level or above."""
        ends, levels = self.ends, self.levels
        return sum(
            ends[index] - max(ends[index - 1], start)
            for index in range(bisect_right(ends, start), len(ends))
            if levels[index] >= level
        )

    def lowest_since(self, start: float) -> float:
        """NaN when the window opens with a gap."""
        return min(self.levels[bisect_right(self.ends, start) :], default=nan)

    def highest_since(self, start: float) -> float:
        return max(self.levels[bisect_right(self.ends, start) :], default=nan)

    def largest_total(self, window: float, start: float, end: float) -> float:
        """Of the windows that end at a point between two times."""
        ends, totals, until = self.ends, self._totals, self.until
        largest, tried = 0.0, -inf
        for index in range(bisect_right(ends, start), bisect_right(ends, end)):
            # A long window moves slowly, so few of its positions need be tried.
            if ends[index] - tried >= window / 24:
                tried = ends[index]
                total = totals[index] - until(tried - window)[0]
                if total > largest:
                    largest = total
        return largest

    def stays_within(
        self, low: float, high: float, start: float, end: float, enough: float
    ) -> bool:
        """Whether it spent `enough` seconds between two levels. The latest are counted first."""
        ends, levels = self.ends, self.levels
        for index in range(bisect_right(ends, end) - 1, bisect_right(ends, start), -1):
            if low <= levels[index] <= high:
                enough -= ends[index] - ends[index - 1]
                if enough <= 0:
                    return True
        return False

    def keep_between(self, start: float, end: float) -> None:
        first, last = max(0, bisect_right(self.ends, start) - 1), bisect_right(self.ends, end)
        for column in (self.ends, self.levels, self._totals, self._seen):
            del column[last:], column[:first]
        self.last_end, self._total, self._observed = (
            (self.ends[-1], self._totals[-1], self._seen[-1]) if self.ends else (-inf, 0.0, 0.0)
        )
        self._thinned_to, self._merged_to = min(self._thinned_to, end), min(self._merged_to, end)

    def thin(self, before: float, cell: float, stretch: float, quiet: float) -> None:
        """Leaves one point in each cell of time, or in each stretch that stays under `quiet`.

        Totals between the points that are left stay exact.
        """
        first, last = self._indexes(self._thinned_to, before - before % stretch)
        self._thinned_to = before - before % stretch
        if last - first > 1 and last - first > 1 + (self.ends[last] - self.ends[first]) / cell:
            self._reduce(first, last, stretch, quiet, partial(self._turning_points, cell))

    def merge_quiet(self, before: float, stretch: float, quiet: float) -> None:
        """Like `thin`, for a longer stretch, but it leaves the other points as they are."""
        first, last = self._indexes(self._merged_to, before - before % stretch)
        self._merged_to = before - before % stretch
        if last - first > 1:
            self._reduce(first, last, stretch, quiet, range)

    def _indexes(self, start: float, end: float) -> tuple[int, int]:
        """Of the points between two times, other than the first and the last of all."""
        ends = self.ends
        return max(1, bisect_left(ends, start)), min(bisect_left(ends, end), len(ends) - 1)

    def _reduce(
        self,
        first: int,
        last: int,
        stretch: float,
        quiet: float,
        kept_if_loud: Callable[[int, int], Iterable[int]],
    ) -> None:
        kept = []
        for start, end in self._cells(first, last, stretch):
            # The total is NaN when there is a gap among them.
            levels = self.levels[start : end + 1]
            if max(levels) < quiet and not isnan(sum(levels)):
                kept.append(end - 1)
            else:
                kept += kept_if_loud(start, end)
        if len(kept) == last - first:
            return
        for column in (self.ends, self.levels, self._totals, self._seen):
            column[first:last] = array(column.typecode, [column[index] for index in kept])
        for index in range(first, first + len(kept) + 1):
            if seconds := self._seen[index] - self._seen[index - 1]:
                self.levels[index] = (self._totals[index] - self._totals[index - 1]) / seconds

    def _cells(self, first: int, last: int, cell: float) -> Iterator[tuple[int, int]]:
        """The indexes at which each cell's points start and stop."""
        while first < last:
            edge = (self.ends[first] // cell + 1) * cell
            stop = bisect_left(self.ends, edge, first + 1, last)
            yield first, stop
            first = stop

    def _turning_points(self, cell: float, first: int, last: int) -> list[int]:
        """Both edges of every gap, else each cell's sharpest turn: so a burst keeps its height."""
        kept = []
        for start, end in self._cells(first, last, cell):
            turns = [(abs(self.levels[i + 1] - self.levels[i]), i) for i in range(start, end)]
            kept += [index for turn, index in turns if isnan(turn)] or [max(turns)[1]]
        return kept
