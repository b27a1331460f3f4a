"""history.db: a row for each step, and the open episodes. It is read only at a start."""

import json
from collections.abc import Iterable, Iterator
from heapq import merge
from pathlib import Path
from typing import Any

from kairos_core.database import Database
from kairos_core.home import Home
from kairos_core.settings.model import Settings
from kairos_core.units import HOUR
from kairos_core.wire import from_json, to_json
from kairos_rules import leases
from kairos_rules.episodes import Episode, Episodes, Subject
from kairos_rules.history import MEMORY, History, Room, SessionTrack, Step, Track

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
_ROWS_AT_ONCE = 200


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

    def save_episodes(self, episodes: Iterable[Episode]) -> None:
        rows = [
            (json.dumps(each.subject), json.dumps(to_json(each)), None)
            if each.ended_at is None
            else (json.dumps(each.subject), None, each.ended_at)
            for each in episodes
        ]
        with self.database.transaction() as connection:
            connection.executemany(
                "INSERT INTO episodes VALUES (?1, ?2, ?3) ON CONFLICT (subject) DO"
                " UPDATE SET episode = ?2, recovered_at = coalesce(?3, recovered_at)",
                rows,
            )

    def load_episodes(self, episodes: Episodes) -> None:
        for row in self.database.query("SELECT * FROM episodes"):
            subject = from_json(Subject, json.loads(row["subject"]))
            if row["episode"]:
                episodes.open[subject] = from_json(Episode, json.loads(row["episode"]))
            if row["recovered_at"]:
                episodes.recovered_at[subject] = row["recovered_at"]

    def sessions(self) -> dict[int, SessionTrack]:
        """Empty tracks, by the number that their rows bear. The machine's has no id."""
        tracks = {}
        for number, session, name, project, shared in self.database.query("SELECT * FROM sessions"):
            tracks[number] = SessionTrack(session, name, project)
            tracks[number].shared = bool(shared)
        return tracks

    def places(self) -> dict[int, tuple[str, str]]:
        """Each room's name and role, by the number that its rows bear."""
        return {row[0]: (row[1], row[2]) for row in self.database.query("SELECT * FROM places")}

    def span(self) -> tuple[float, float]:
        """The times of the first and the last row of use."""
        sql = "SELECT (SELECT min(time) FROM use), (SELECT max(time) FROM use)"
        ((first, last),) = self.database.query(sql)
        return first or 0, last or 0

    def rows(self, since: float = 0) -> Iterator[tuple[Any, ...]]:
        """From both tables in order of time: the time, the table's name, and the other columns."""
        return merge(self._rows("room", since), self._rows("use", since), key=lambda row: row[0])

    def load_history(self, history: History, settings: Settings, now: float) -> None:
        sessions, places, tidied_at = self.sessions(), self.places(), 0.0
        for end, table, number, seconds, *levels in self.rows(now - settings.history.keep_for):
            if end > now:
                break
            if table == "room":
                room = history.room(places[number][0])
                room.size, room.free = levels.pop(), levels[0]
                room.record(Step(end, seconds, levels))
            elif (track := sessions[number]).id:
                history.sessions.setdefault(track.id, track).record(Step(end, seconds, levels))
            else:
                history.machine.record(Step(end, seconds, levels))
            # Thinned on the way, since memory once taken is seldom given back.
            if end - tidied_at > 3 * HOUR:
                history.tidy(tidied_at := end, settings)
        history.tidy(now, settings)
        self.database.query("PRAGMA shrink_memory")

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

    def _rows(self, table: str, since: float) -> Iterator[tuple[Any, ...]]:
        after: tuple[float, int] = (since, 0)
        owner = "session" if table == "use" else "place"
        while rows := self.database.query(
            f"SELECT * FROM {table} WHERE (time, {owner}) > (?, ?) ORDER BY 1, 2 LIMIT ?",
            (*after, _ROWS_AT_ONCE),
        ):
            yield from ((time, table, *rest) for time, *rest in rows)
            after = rows[-1][:2]
