"""The stored alerts. An episode is one alert from its first report to its end."""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kairos_core.alerts import Alert, Severity
from kairos_core.clock import Clock
from kairos_core.database import Database

_NEXT_REVISION = "(SELECT coalesce(max(revision), 0) + 1 FROM episodes)"


@dataclass(frozen=True)
class Episode:
    id: int
    # Rises with every change, across all episodes, so that a reader can resume where it stopped.
    revision: int
    alert: Alert
    ended_at: float | None
    # False for an episode whose lease ran out: that is no recovery.
    recovered: bool
    # The responder's own verdict, in place of the sender's severity.
    level: Severity | None
    level_reason: str
    # Sentences for the human, by who added them: the ask's state, the brake, triage.
    notes: Mapping[str, str]

    @property
    def severity(self) -> Severity:
        if self.alert.severity is Severity.CRITICAL:
            return Severity.CRITICAL
        return self.level or self.alert.severity


class Episodes:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._subscribers: list[Callable[[], None]] = []

    def subscribe(self, changed: Callable[[], None]) -> None:
        """`changed` must return at once; a loop's `wake` is what it is for."""
        self._subscribers.append(changed)

    def receive(self, alerts: Sequence[Alert]) -> None:
        with self._database.transaction() as connection:
            for alert in alerts:
                self._store(connection, alert)
        self._announce()

    def get(self, episode: int) -> Episode | None:
        return next(iter(self._select("id = ?", episode)), None)

    def firing(self) -> list[Episode]:
        return self._select("ended_at IS NULL ORDER BY id")

    def firing_about_resources(self) -> list[Episode]:
        return self._select("ended_at IS NULL AND resource IS NOT NULL")

    def changed_since(self, revision: int, limit: int = 1000) -> list[Episode]:
        return self._select("revision > ? ORDER BY revision LIMIT ?", revision, limit)

    def set_level(self, episode: int, level: Severity | None, reason: str) -> None:
        self._change(episode, "level = ?, level_reason = ?", level, reason)

    def note(self, episode: int, author: str, sentence: str) -> None:
        self._change(episode, "notes = json_set(notes, '$.' || ?, ?)", author, sentence)

    def _store(self, connection: sqlite3.Connection, alert: Alert) -> None:
        if alert.resolved:
            connection.execute(
                f"UPDATE episodes SET ended_at = ?, recovered = 1, revision = {_NEXT_REVISION}"
                " WHERE key = ? AND ended_at IS NULL",
                (alert.ends_at or self._clock.now(), alert.key),
            )
            return
        connection.execute(
            "INSERT INTO episodes (revision, key, resource, labels, annotations, url, starts_at,"
            f" lease_ends_at) VALUES ({_NEXT_REVISION}, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (key) WHERE ended_at IS NULL DO UPDATE SET revision = excluded.revision,"
            " labels = excluded.labels, annotations = excluded.annotations,"
            " lease_ends_at = excluded.lease_ends_at",
            (
                alert.key,
                alert.labels.get("resource"),
                json.dumps(alert.labels),
                json.dumps(alert.annotations),
                alert.url,
                alert.starts_at,
                alert.ends_at,
            ),
        )

    def _change(self, episode: int, assignments: str, *values: Any) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                f"UPDATE episodes SET {assignments}, revision = {_NEXT_REVISION} WHERE id = ?",
                (*values, episode),
            )
        self._announce()

    def _select(self, where: str, *values: Any) -> list[Episode]:
        rows = self._database.query(f"SELECT * FROM episodes WHERE {where}", values)
        return [_episode(row) for row in rows]

    def _announce(self) -> None:
        for changed in self._subscribers:
            changed()


def _episode(row: sqlite3.Row) -> Episode:
    ended = row["ended_at"] is not None
    alert = Alert(
        labels=json.loads(row["labels"]),
        annotations=json.loads(row["annotations"]),
        starts_at=row["starts_at"],
        ends_at=row["ended_at"] if ended else row["lease_ends_at"],
        resolved=ended,
        url=row["url"],
    )
    return Episode(
        id=row["id"],
        revision=row["revision"],
        alert=alert,
        ended_at=row["ended_at"],
        recovered=bool(row["recovered"]),
        level=row["level"] and Severity(row["level"]),
        level_reason=row["level_reason"],
        notes=json.loads(row["notes"]),
    )
