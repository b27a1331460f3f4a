"""Recorded history as a trace."""

from collections.abc import Callable, Iterator
from heapq import merge
from itertools import groupby
from operator import itemgetter

from kairos_rules.history import MEMORY
from kairos_rules.store import ROOM, USE, Store
from kairos_rules.traces import Row

_time = itemgetter(0)


def recorded_rows(
    store: Store, since: float = 0, progress: Callable[[float], None] = lambda share: None
) -> Iterator[Row]:
    ids = {number: name.id for number, name in store.sessions().items()}
    first, last = store.span()
    moments = (
        [Row(time, ids[row[1]], row[3:]) for row in rows if ids.get(row[1])]
        for time, rows in groupby(store.rows(USE, since), _time)
    )
    # Merged a moment at a time, which costs a fraction of doing so row by row.
    for rows in merge(filter(None, moments), _machine(store, since), key=lambda rows: rows[0].time):
        yield from rows
        progress((rows[0].time - first) / max(1, last - first))


def _machine(store: Store, since: float) -> Iterator[list[Row]]:
    """A trace has room for one disk: the system's."""
    places = store.places()
    disks = sorted(
        (role != "system", len(name), n) for n, (name, role) in places.items() if name != MEMORY
    )
    columns = {n: 2 for n, (name, _) in places.items() if name == MEMORY}
    columns |= {n: 0 for *_, n in disks[:1]}
    for time, rows in groupby(store.rows(ROOM, since), _time):
        figures: list[float | None] = [None] * 4
        for _, number, _, free, _, _, size in rows:
            if number in columns:
                figures[columns[number] : columns[number] + 2] = free, size
        if any(figures):
            yield [Row(time, "", figures)]
