"""Mutes silence the human's side for a time. Asks and workflows go on."""

from collections.abc import Iterable
from dataclasses import dataclass

from kairos_core.alerts import Alert
from kairos_core.database import Database
from kairos_core.errors import NotFoundError, RefusedError

MAX_MUTES = 200
# Counts of what a mute covers look at no more alerts than this, to stay quick in a storm.
MAX_MATCHED = 5000


@dataclass(frozen=True)
class Mute:
    """Covers the alerts that match all it names; if it names nothing, everything."""

    id: int
    alert: str | None
    key: str | None
    session: str | None
    project: str | None
    rule: str | None
    starts_at: float
    ends_at: float

    def covers(self, alert: Alert) -> bool:
        labels = alert.labels
        return (
            (alert.key == self.key if self.key else _among(self.alert, alert.name))
            and _among(self.session, labels.get("session"), labels.get("name"))
            and _among(self.project, labels.get("project"))
            and _among(self.rule, *map(labels.get, ("rule", "type", "watch", "alertname")))
        )

    @property
    def covers_everything(self) -> bool:
        return not (self.alert or self.session or self.project or self.rule)


def muted_until(mutes: Iterable[Mute], alert: Alert) -> float | None:
    return max((mute.ends_at for mute in mutes if mute.covers(alert)), default=None)


def active_mutes(database: Database, now: float) -> list[Mute]:
    rows = database.query("SELECT * FROM mutes WHERE ends_at > ? ORDER BY id", (now,))
    return [Mute(*row) for row in rows]


def add_mute(database: Database, now: float, seconds: float, **names: str | None) -> Mute:
    with database.transaction() as connection:
        connection.execute("DELETE FROM mutes WHERE ends_at <= ?", (now,))
        if len(active_mutes(database, now)) >= MAX_MUTES:
            raise RefusedError(f"{MAX_MUTES} mutes are in force; end one with `kairos mute --end`")
        row = (*map(names.get, ("alert", "key", "session", "project", "rule")), now, now + seconds)
        added = connection.execute(
            "INSERT INTO mutes (alert, key, session, project, rule, starts_at, ends_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            row,
        )
        [stored] = database.query("SELECT * FROM mutes WHERE id = ?", (added.lastrowid,))
    return Mute(*stored)


def end_mute(database: Database, mute: int) -> None:
    with database.transaction() as connection:
        if not connection.execute("DELETE FROM mutes WHERE id = ?", (mute,)).rowcount:
            raise NotFoundError(f"no mute has the id {mute}; see `kairos mute --list`")


def _among(wanted: str | None, *values: str | None) -> bool:
    return wanted is None or wanted.casefold() in (value.casefold() for value in values if value)
