"""Alerts as leases: kept across a restart, sent again while they last, and ended for certain."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict, replace

from kairos_core.alerts import Alert
from kairos_core.clock import Clock
from kairos_core.database import Database
from kairos_core.errors import UnavailableError
from kairos_core.parts import AlertSink
from kairos_core.units import MINUTE

log = logging.getLogger(__name__)

SCHEMA = """
CREATE TABLE leases (key TEXT, starts_at REAL, alert TEXT NOT NULL, PRIMARY KEY (key, starts_at))
"""
RENEW_SECONDS = MINUTE
LEASE_SECONDS = 15 * MINUTE
# Kept for a responder that is away; older ones have long since run out there.
MAX_ENDED = 1000


class Leases:
    """An alert whose state is unknown is neither held anew nor released, and so stays as it is."""

    def __init__(self, database: Database, sink: AlertSink, clock: Clock) -> None:
        self._database = database
        self._sink = sink
        self._clock = clock
        rows = database.query("SELECT alert FROM leases ORDER BY starts_at")
        stored = [Alert(**json.loads(row["alert"])) for row in rows]
        self.held = {alert.key: alert for alert in stored if not alert.resolved}
        self._ended = [alert for alert in stored if alert.resolved]
        self._unsent = set(self.held)
        self._renewed_at = clock.now()
        # Why the last attempt to send failed, if it did.
        self.error: str | None = None

    def hold(self, alert: Alert) -> None:
        """It fires. One that is held already keeps its start."""
        key = alert.key
        if earlier := self.held.get(key):
            alert = replace(alert, starts_at=earlier.starts_at)
        if alert != earlier:
            self.held[key] = alert
            self._unsent.add(key)
            self._save(alert)

    def release(self, key: str, ended_at: float, annotations: Mapping[str, str] = {}) -> None:
        if alert := self.held.pop(key, None):
            notes = {**alert.annotations, **annotations}
            ended = replace(
                alert, annotations=notes, ends_at=max(ended_at, alert.starts_at), resolved=True
            )
            self._unsent.discard(key)
            self._ended.append(ended)
            self._save(ended)
            self._forget(len(self._ended) - MAX_ENDED)

    def send(self) -> None:
        """Sends what has changed, and all that is held once a minute. Call it at least so often."""
        now = self._clock.now()
        if abs(now - self._renewed_at) >= RENEW_SECONDS:
            self._unsent, self._renewed_at = set(self.held), now
        if not self._unsent and not self._ended:
            return
        firing = [
            replace(alert, ends_at=now + LEASE_SECONDS)
            for key, alert in self.held.items()
            if key in self._unsent
        ]
        try:
            self._sink.receive([*self._ended, *firing])
        except UnavailableError as error:
            if self.error is None:
                log.warning("keeping alerts until the responder takes them: %s", error)
            self.error = str(error)
            return
        self.error = None
        self._unsent.clear()
        self._forget(len(self._ended))

    def _save(self, alert: Alert) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "REPLACE INTO leases VALUES (?, ?, ?)",
                (alert.key, alert.starts_at, json.dumps(asdict(alert))),
            )

    def _forget(self, count: int) -> None:
        if count > 0:
            with self._database.transaction() as connection:
                connection.executemany(
                    "DELETE FROM leases WHERE key = ? AND starts_at = ?",
                    [(alert.key, alert.starts_at) for alert in self._ended[:count]],
                )
            del self._ended[:count]
