"""What stays in memory of a session that has gone: enough for others to be compared with it."""

from array import array
from bisect import bisect_right
from collections.abc import Mapping
from math import ceil

from kairos_core.resources import Resource
from kairos_core.units import HOUR
from kairos_rules.series import Series

# A row is a time, and then each resource's running total and observed seconds at that time.
_COLUMNS = {resource: 1 + 2 * number for number, resource in enumerate(Resource)}
_WIDTH = 1 + 2 * len(Resource)


class EndedSession:
    """Its use hour by hour, in one array: there are hundreds of these for each live session."""

    __slots__ = ("_rows", "name", "project", "shared")

    def __init__(self, name: str, project: str, shared: bool) -> None:
        self.name, self.project, self.shared = name, project, shared
        self._rows = array("d")

    @property
    def began(self) -> float:
        return self._rows[0]

    @property
    def seen_at(self) -> float:
        return self._rows[-_WIDTH]

    def add(self, use: Mapping[Resource, Series]) -> None:
        """Use that follows what it has. One series at least must have a point."""
        first = min(series.ends[0] for series in use.values() if series.ends)
        last = max(series.last_end for series in use.values())
        hours = range(int(first // HOUR + 1) * HOUR, ceil(last), HOUR)
        so_far = self._rows[1 - _WIDTH :] or [0.0] * (_WIDTH - 1)
        rows = []
        for time in (first, *hours, last):
            since = [figure for series in use.values() for figure in series.between(first, time)]
            rows += [time, *map(sum, zip(so_far, since, strict=True))]
        # A new array has no spare room, as one that is extended has.
        self._rows = self._rows + array("d", rows)

    def between(self, resource: Resource, start: float, end: float) -> tuple[float, float]:
        """The total in a window, and how many of its seconds were observed."""
        total, seen = self._until(_COLUMNS[resource], end)
        earlier_total, earlier_seen = self._until(_COLUMNS[resource], start)
        return total - earlier_total, seen - earlier_seen

    def _until(self, column: int, moment: float) -> tuple[float, float]:
        rows = self._rows
        if moment <= self.began:
            return 0.0, 0.0
        if moment >= self.seen_at:
            return rows[column - _WIDTH], rows[column + 1 - _WIDTH]
        after = _WIDTH * bisect_right(rows[::_WIDTH], moment)
        before = after - _WIDTH
        part = (moment - rows[before]) / (rows[after] - rows[before])
        total, seen = (
            rows[before + each] + part * (rows[after + each] - rows[before + each])
            for each in (column, column + 1)
        )
        return total, seen
