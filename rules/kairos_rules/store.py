"""history.db: a row for each step of each session, mount and the memory."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import inf
from operator import itemgetter
from pathlib import Path
from sqlite3 import Row
from typing import NamedTuple

from kairos_core.database import Database
from kairos_core.home import Home
from kairos_rules import leases
from kairos_rules.history import MEMORY, Points, Room, SessionTrack, Track

# Rows are in order of time, so that a step's writes touch one page and pruning frees whole ones.
# Rounded bytes are whole numbers, which SQLite packs into half the space.
_SCHEMA = f"""
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, name TEXT, project TEXT, shared INTEGER
);
CREATE TABLE use (
    time REAL, session INTEGER, seconds REAL, cpu REAL, memory REAL, disk REAL, network REAL,
    PRIMARY KEY (time, session)
) WITHOUT ROWID;
CREATE TABLE places (number INTEGER PRIMARY KEY, place TEXT UNIQUE NOT NULL, role TEXT);
CREATE TABLE room (
    time REAL, place INTEGER, seconds REAL, free REAL, fall REAL, short REAL, size REAL,
    PRIMARY KEY (time, place)
) WITHOUT ROWID;
CREATE TABLE episodes (subject TEXT PRIMARY KEY, episode TEXT, recovered_at REAL);
{leases.SCHEMA}
"""
_ROWS_AT_ONCE = 1000


class Table(NamedTuple):
    name: str
    owner: str
    figures: tuple[str, ...]


USE = Table("use", "session", ("cpu", "memory", "disk", "network"))
ROOM = Table("room", "place", ("free", "fall", "short", "size"))


class SessionName(NamedTuple):
    # Empty for the machine.
    id: str
    name: str
    project: str
    shared: bool


def history_file(home: Home) -> Path:
    return home.state / "history.db"


class Store:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, [_SCHEMA])

    def save_steps(self, tracks: Iterable[Track]) -> None:
        with self.database.transaction() as connection:
            for track in tracks:
                end, seconds, levels = track.last_step
                if isinstance(track, SessionTrack):
                    connection.execute(
                        "INSERT INTO sessions VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT (id) DO"
                        " UPDATE SET name = ?2, project = ?3 WHERE (name, project) != (?2, ?3)",
                        (track.id, track.name, track.project, track.shared),
                    )
                    connection.execute(
                        "REPLACE INTO use SELECT ?, number, ?, round(?, 4), round(?), round(?),"
                        " round(?) FROM sessions WHERE id = ?",
                        (end, seconds, *levels[:4], track.id),
                    )
                elif isinstance(track, Room):
                    connection.execute(
                        "INSERT INTO places VALUES (NULL, ?1, ?2) ON CONFLICT (place) DO"
                        " UPDATE SET role = ?2 WHERE role != ?2",
                        (track.place, track.mount.role if track.mount else MEMORY),
                    )
                    connection.execute(
                        "REPLACE INTO room SELECT ?, number, ?, round(?), round(?), ?, ?"
                        " FROM places WHERE place = ?",
                        (end, seconds, *levels[:3], track.size, track.place),
                    )

    def sessions(self) -> dict[int, SessionName]:
        """By the number that their rows bear."""
        return {
            number: SessionName(session, name, project, bool(shared))
            for number, session, name, project, shared in self.database.query(
                "SELECT * FROM sessions"
            )
        }

    def places(self) -> dict[int, tuple[str, str]]:
        """Each room's name and role, by the number that its rows bear."""
        return {row[0]: (row[1], row[2]) for row in self.database.query("SELECT * FROM places")}

    def span(self) -> tuple[float, float]:
        """The times of the first and the last row of use."""
        sql = "SELECT (SELECT min(time) FROM use), (SELECT max(time) FROM use)"
        ((first, last),) = self.database.query(sql)
        return first or 0, last or 0

    def rows(self, table: Table, since: float) -> Iterator[Row]:
        """In order of time: the time, the owner's number, the seconds and the figures."""
        after: Sequence[float] = (since, 0)
        while rows := self.database.query(
            f"SELECT * FROM {table.name} WHERE (time, {table.owner}) > (?, ?)"
            " ORDER BY 1, 2 LIMIT ?",
            (*after, _ROWS_AT_ONCE),
        ):
            yield from rows
            after = rows[-1][:2]

    def stretches(
        self,
        table: Table,
        since: float,
        until: float,
        stretch: float,
        detail_from: float,
        quiet: Sequence[float],
        owners: list[int] | None = None,
    ) -> Iterator[dict[int, list[Points]]]:
        """For each stretch of time, each owner's figures by its number.

        Before `detail_from`, a figure that stays under its `quiet` level for a whole stretch comes
        as one point. That is most of them, and SQLite adds up far faster than Python does.
        """
        following = f"SELECT min(time) FROM {table.name} WHERE time > ?"
        while (first := self.database.query(following, (since,))[0][0]) and first <= until:
            end = min(until, (first // stretch + 1) * stretch)
            limits = quiet if end <= detail_from else [-inf] * len(quiet)
            yield self._stretch(table, since, end, limits, owners)
            since = end

    def forget_before(self, moment: float) -> None:
        """Rows from the future stay: it may be the clock that is wrong."""
        with self.database.transaction() as connection:
            for table in ("use", "room"):
                connection.execute(f"DELETE FROM {table} WHERE time < ?", (moment,))

    def forget_unused_names(self) -> None:
        with self.database.transaction() as connection:
            connection.execute("DELETE FROM sessions WHERE number NOT IN (SELECT session FROM use)")
            connection.execute("DELETE FROM places WHERE number NOT IN (SELECT place FROM room)")
            connection.execute(
                "DELETE FROM episodes WHERE episode IS NULL AND json_extract(subject, '$[2]')"
                " NOT IN (SELECT id FROM sessions WHERE id != '')"
            )

    def _stretch(
        self,
        table: Table,
        start: float,
        end: float,
        quiet: Sequence[float],
        owners: list[int] | None,
    ) -> dict[int, list[Points]]:
        # Infinity marks a figure that is high or has a gap, and so is needed row by row.
        means = ", ".join(
            f"CASE WHEN NOT count({each}) THEN NULL"
            f" WHEN count({each}) = count(*) AND max({each}) < ?{place}"
            " AND abs(max(time) - min(time - seconds) - sum(seconds)) < 0.001"
            f" THEN sum({each} * seconds) / sum(seconds) ELSE 9e999 END"
            for place, each in enumerate(table.figures, 4)
        )
        # The owners are a parameter, since each new statement would stay in SQLite's cache.
        within = (
            f"FROM {table.name} WHERE time > ?1 AND time <= ?2"
            f" AND (?3 = 'null' OR {table.owner} IN (SELECT value FROM json_each(?3)))"
        )
        found: dict[int, list[Points]] = {}
        loud = []
        for number, last, seconds, *levels in self.database.query(
            f"SELECT {table.owner}, max(time), sum(seconds), {means} {within} GROUP BY 1",
            (start, end, json.dumps(owners), *quiet),
        ):
            found[number] = [[(last, seconds, level)] for level in levels]
            if inf in levels:
                loud.append(number)
        if loud:
            rows = self.database.query(
                f"SELECT * {within} ORDER BY 2, 1", (start, end, json.dumps(loud))
            )
            for number, own in groupby(rows, itemgetter(1)):
                times, _, lengths, *columns = zip(*own, strict=True)
                found[number] = [
                    list(zip(times, lengths, column, strict=True))
                    if merged[0][2] == inf
                    else merged
                    for merged, column in zip(found[number], columns, strict=True)
                ]
        return found
