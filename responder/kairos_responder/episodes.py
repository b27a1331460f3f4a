"""The stored alerts. An episode is one alert from its first report to its end."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kairos_core.alerts import Alert, Severity
from kairos_core.clock import Clock
from kairos_core.database import Database
from kairos_core.errors import UnavailableError
from kairos_responder.reports import Reports

_LEASE_END = "coalesce(lease_ends_at, reported_at + ?1)"
_ABOUT_RESOURCES = "ended_at IS NULL AND resource IS NOT NULL"
# Rows for one transaction of upkeep, so that intake never waits long behind it.
BATCH = 2000


@dataclass(frozen=True)
class Episode:
    id: int
    # Rises with every change, across all episodes, so that a reader can resume where it stopped.
    revision: int
    alert: Alert
    # An episode whose lease ran out opens again, with the same id, if it is reported again.
    ended_at: float | None
    # False when its lease ran out, or its resolution has the annotation `unrecovered`.
    recovered: bool
    # The responder's own verdict, in place of the sender's severity.
    level: Severity | None
    level_reason: str
    # Sentences for the human, by who added them: the ask's state, the brake, triage.
    notes: Mapping[str, str]
    received_at: float = 0.0
    # False for an alert that was first seen already resolved.
    seen_firing: bool = True

    @cached_property
    def severity(self) -> Severity:
        if self.alert.severity is Severity.CRITICAL:
            return Severity.CRITICAL
        return self.level or self.alert.severity

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Episode":
        ended = row["ended_at"] is not None
        alert = Alert(
            labels=json.loads(row["labels"]),
            annotations=json.loads(row["annotations"]),
            starts_at=row["starts_at"],
            ends_at=row["ended_at"] if ended else row["lease_ends_at"],
            resolved=ended,
            url=row["url"],
        )
        return cls(
            id=row["id"],
            revision=row["revision"],
            alert=alert,
            ended_at=row["ended_at"],
            recovered=ended and bool(row["recovered"]),
            level=row["level"] and Severity(row["level"]),
            level_reason=row["level_reason"],
            notes={} if row["notes"] == "{}" else json.loads(row["notes"]),
            received_at=row["received_at"],
            seen_firing=row["reported_at"] is not None,
        )


class Episodes:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._subscribers: list[Callable[[], None]] = []
        # Kept here as well, so that readers' cursors stay good when a damaged file is replaced.
        self._revision = 0
        # Never below the true number, and counted again only at the limit.
        self._firing_at_most = sum(self.count_firing().values())

    def subscribe(self, changed: Callable[[], None]) -> None:
        """`changed` must return at once; a loop's `wake` is what it is for."""
        self._subscribers.append(changed)

    def receive(
        self, alerts: Sequence[Alert], *, relabel_wait: float = 0, max_firing: int | None = None
    ) -> None:
        """`relabel_wait` is for alerts relayed by Alertmanager.

        There a change of labels on one of Kairos's own alerts is a new alert and the resolution of
        the old one, in either order, so a resolution ends the episode only after that wait.
        """
        with self._database.transaction() as connection:
            reports = Reports(connection, self._clock.now(), self._revisions())
            refused = reports.store(alerts, relabel_wait, self._fullness(max_firing))
            self._firing_at_most += reports.opened
        if reports.changed:
            self._announce()
        if refused:
            raise UnavailableError(
                f"{max_firing:,} alerts are firing, so {refused:,} new ones were not taken;"
                " resolve some, or raise `notifications.intake.max_firing`"
            )

    def get(self, episode: int) -> Episode | None:
        return next(iter(self._select("id = ?", episode)), None)

    def firing(self) -> list[Episode]:
        return self._select("ended_at IS NULL ORDER BY id")

    def firing_about_resources(self) -> list[Episode]:
        return self._select(_ABOUT_RESOURCES)

    def firing_about_sessions(self, names: Iterable[str]) -> list[Episode]:
        """Kairos's own alerts about resources, and the outside ones that give one of the names."""
        wanted = json.dumps(["", *(name.casefold() for name in names)])
        among = "named IN (SELECT value FROM json_each(?))"
        return self._select(f"{_ABOUT_RESOURCES} AND {among} ORDER BY +id", wanted)

    def any_names_a_session(self) -> bool:
        """Whether an outside alert about a resource does, live or not."""
        return bool(self._select(f"{_ABOUT_RESOURCES} AND named > '' LIMIT 1"))

    def count_firing(self) -> dict[Severity, int]:
        rows = self._database.query(
            "SELECT rank, count(*) FROM episodes WHERE ended_at IS NULL GROUP BY rank"
        )
        counts = {row[0]: row[1] for row in rows}
        return {severity: counts.get(severity.rank, 0) for severity in Severity}

    def changed_since(self, revision: int, limit: int = 1000) -> list[Episode]:
        return self._select("revision > ? ORDER BY revision LIMIT ?", revision, limit)

    def set_level(self, episode: int, level: Severity | None, reason: str) -> None:
        self._change(episode, "(level, level_reason)", "(?3, ?4)", level, reason)

    def note(self, episode: int, author: str, sentence: str) -> None:
        self._change(episode, "notes", "json_patch(notes, json_object(?3, ?4))", author, sentence)

    def next_lease_end(self, default_lease: float) -> float | None:
        [(soonest,)] = self._database.query(
            f"SELECT min({_LEASE_END}) FROM episodes WHERE ended_at IS NULL", (default_lease,)
        )
        return None if soonest is None else float(soonest)

    def extend_leases(self, default_lease: float, unheard_since: float, until: float) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                f"UPDATE episodes SET lease_ends_at = ?2 WHERE ended_at IS NULL"
                f" AND {_LEASE_END} < ?2 AND reported_at < ?3",
                (default_lease, until, unheard_since),
            )

    def end_leases(self, default_lease: float) -> list[int]:
        """Ends a batch of the episodes whose lease has run out, and returns their ids."""
        now = self._clock.now()
        with self._database.transaction() as connection:
            due = connection.execute(
                f"SELECT id FROM episodes WHERE ended_at IS NULL AND {_LEASE_END} <= ? LIMIT ?",
                (default_lease, now, BATCH),
            ).fetchall()
            revision = self._revisions()
            connection.executemany(
                "UPDATE episodes SET ended_at = coalesce(ending_at, ?), ending_at = NULL,"
                " recovered = recovered AND ending_at IS NOT NULL, revision = ? WHERE id = ?",
                [(now, revision(), row["id"]) for row in due],
            )
        if due:
            self._announce()
        return [row["id"] for row in due]

    def prune(self, keep_for: float, keep_most: int) -> bool:
        """Deletes a batch of the oldest ended episodes. True while there may be more."""
        before = self._clock.now() - keep_for
        with self._database.transaction() as connection:
            deleted = connection.execute(
                # The highest revision stays, so that revisions still rise after a restart.
                "DELETE FROM episodes WHERE id IN (SELECT id FROM episodes WHERE ended_at <="
                " max(?1, coalesce((SELECT ended_at FROM episodes WHERE ended_at IS NOT NULL"
                " ORDER BY ended_at DESC LIMIT 1 OFFSET ?2), 0)) AND received_at < ?3"
                " AND revision < (SELECT max(revision) FROM episodes) LIMIT ?4)",
                (before, keep_most, self._clock.now() - 60, BATCH),
            )
        return deleted.rowcount == BATCH

    def _fullness(self, max_firing: int | None) -> float:
        if max_firing is None or self._firing_at_most < max_firing:
            return 0
        self._firing_at_most = sum(self.count_firing().values())
        return self._firing_at_most / max_firing

    def _revisions(self) -> Callable[[], int]:
        """Hands out revisions, for the rest of the caller's transaction."""
        [(stored,)] = self._database.query("SELECT max(revision) FROM episodes")
        self._revision = max(self._revision, stored or 0)

        def next_revision() -> int:
            self._revision += 1
            return self._revision

        return next_revision

    def _change(self, episode: int, columns: str, value: str, *parameters: Any) -> None:
        with self._database.transaction() as connection:
            changed = connection.execute(
                f"UPDATE episodes SET {columns} = {value}, revision = ?2"
                f" WHERE id = ?1 AND {columns} IS NOT {value}",
                (episode, self._revisions()(), *parameters),
            )
        if changed.rowcount:
            self._announce()

    def _select(self, where: str, *values: Any) -> list[Episode]:
        rows = self._database.query(f"SELECT * FROM episodes WHERE {where}", values)
        return [Episode.from_row(row) for row in rows]

    def _announce(self) -> None:
        for changed in self._subscribers:
            changed()
