"""What one report of an alert does to the stored episodes.

Senders repeat themselves, retry out of order and restart, so most reports must change nothing.
"""

import json
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

from kairos_core.alerts import Alert
from kairos_core.units import HOUR

# Starts travel as text with three to nine decimals.
SAME_START = 0.002
# No retry is this late, so after it a sender that always gives the same start is heard again.
LATEST_REPEAT = HOUR
MAX_SUPERSEDED = 16

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class Reports:
    """Stores one batch, inside one transaction."""

    def __init__(
        self, connection: sqlite3.Connection, now: float, next_revision: Callable[[], int]
    ) -> None:
        self._connection = connection
        self._now = now
        self._next_revision = next_revision
        self.changed = False
        self.opened = 0

    def store(self, alerts: Sequence[Alert], relabel_wait: float, fullness: float) -> int:
        """Returns how many new alerts were turned away. `fullness` is 1 at the limit."""
        refused = 0
        for alert in _in_order(alerts, relayed=relabel_wait > 0):
            key, wait = alert.key, relabel_wait if alert.is_own else 0
            last = self._connection.execute(
                "SELECT * FROM episodes WHERE key = ? ORDER BY id DESC LIMIT 1", (key,)
            ).fetchone()
            if last is not None and self._continue(last, alert, wait):
                continue
            if fullness < 1 or (fullness < 2 and (alert.is_own or alert.severity == "critical")):
                self._open(key, alert, came_back=last is not None)
            else:
                refused += 1
        return refused

    def _continue(self, last: sqlite3.Row, alert: Alert, wait: float) -> bool:
        """False when the report is of a new episode."""
        if last["ended_at"] is None:
            (self._resolve if alert.resolved else self._repeat)(last, alert, wait)
            return True
        if alert.starts_at > last["latest_start"] + SAME_START:
            # A resolution with no start of its own is given its end as the start.
            if not (alert.resolved and alert.starts_at == alert.ends_at):
                return False
        elif (
            last["recovered"] and not alert.resolved and not (wait and _is_relabelled(last, alert))
        ):
            # The end is by the sender's clock, which may be far behind.
            heard_at = max(last["ended_at"], last["reported_at"] or last["received_at"])
            return bool(self._now - heard_at < LATEST_REPEAT)
        if not alert.resolved:
            # Its lease had run out, or only its old labels had ended: it is the same trouble.
            self._change(last, ended_at=None, **self._lease(last, alert), **_content(alert))
            self.opened += 1
        elif not last["recovered"] and (outcome := _outcome(alert))["recovered"]:
            self._change(last, ended_at=self._end_of(alert), **outcome)
        return True

    def _repeat(self, last: sqlite3.Row, alert: Alert, wait: float) -> None:
        content, lease = _content(alert), self._lease(last, alert)
        if wait and content["labels"] != last["labels"]:
            superseded = json.loads(last["superseded"])
            if last["ending_at"] is None:
                if content["labels"] in superseded:
                    return
                superseded.append(last["labels"])
            others = [labels for labels in superseded if labels != content["labels"]]
            lease["superseded"] = _encode(others[-MAX_SUPERSEDED:])
        elif last["ending_at"] is not None and lease["latest_start"] == last["latest_start"]:
            return
        if all(last[column] == value for column, value in content.items()):
            self._update(last, **lease)
        else:
            self._change(last, **lease, **content)

    def _resolve(self, last: sqlite3.Row, alert: Alert, wait: float) -> None:
        if self._ends_an_earlier_episode(last, alert):
            return
        labels = _encode(alert.labels)
        if not wait:
            self._change(last, ended_at=self._end_of(alert), ending_at=None, **_outcome(alert))
        elif labels != last["labels"]:
            others = [other for other in json.loads(last["superseded"]) if other != labels]
            self._update(last, superseded=_encode(others))
        elif last["ending_at"] is None:
            ending = {"ending_at": self._end_of(alert), "lease_ends_at": self._now + wait}
            self._update(last, **ending, **_outcome(alert))

    def _ends_an_earlier_episode(self, last: sqlite3.Row, alert: Alert) -> bool:
        if alert.starts_at >= last["starts_at"] - SAME_START:
            return False
        earlier = self._connection.execute(
            "SELECT 1 FROM episodes WHERE key = ? AND id < ? AND ? BETWEEN starts_at - ?4"
            " AND latest_start + ?4",
            (last["key"], last["id"], alert.starts_at, SAME_START),
        )
        return bool(earlier.fetchall())

    def _open(self, key: str, alert: Alert, came_back: bool) -> None:
        row = _content(alert) | {
            "revision": self._next_revision(),
            "key": key,
            "resource": alert.labels.get("resource"),
            "named": "" if alert.is_own else alert.labels.get("session", "").casefold() or None,
            "starts_at": alert.starts_at,
            "latest_start": alert.starts_at,
            "received_at": self._now,
            "came_back": came_back,
        }
        if alert.resolved:
            row |= {"ended_at": self._end_of(alert)} | _outcome(alert)
        else:
            row |= {"reported_at": self._now, "lease_ends_at": alert.ends_at}
            self.opened += 1
        self._connection.execute(
            f"INSERT INTO episodes ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})",
            tuple(row.values()),
        )
        self.changed = True

    def _lease(self, last: sqlite3.Row, alert: Alert) -> dict[str, Any]:
        later = alert.starts_at > last["latest_start"] + SAME_START
        return {
            "reported_at": self._now,
            "lease_ends_at": alert.ends_at,
            "latest_start": alert.starts_at if later else last["latest_start"],
            "ending_at": None,
        }

    def _end_of(self, alert: Alert) -> float:
        return min(alert.ends_at or self._now, self._now)

    def _change(self, last: sqlite3.Row, **columns: Any) -> None:
        self._update(last, revision=self._next_revision(), **columns)
        self.changed = True

    def _update(self, last: sqlite3.Row, **columns: Any) -> None:
        self._connection.execute(
            f"UPDATE episodes SET {' = ?, '.join(columns)} = ? WHERE id = ?",
            (*columns.values(), last["id"]),
        )


def _is_relabelled(last: sqlite3.Row, alert: Alert) -> bool:
    labels = _encode(alert.labels)
    return labels != last["labels"] and labels not in json.loads(last["superseded"])


def _content(alert: Alert) -> dict[str, Any]:
    return {
        "labels": _encode(alert.labels),
        "annotations": _encode(alert.annotations),
        "url": alert.url,
        "sender_rank": alert.severity.rank,
    }


def _outcome(resolution: Alert) -> dict[str, Any]:
    """A bare resolution leaves the last annotations in place, and with them the title."""
    annotations = resolution.annotations
    recovered = {"recovered": "unrecovered" not in annotations}
    return recovered | ({"annotations": _encode(annotations)} if annotations else {})


def _in_order(alerts: Sequence[Alert], relayed: bool) -> Sequence[Alert]:
    """Orders the label sets that one of Kairos's own alerts has in a batch."""
    if relayed:
        # Resolutions first, and the most severe of those that fire last, where it wins.
        return sorted(alerts, key=lambda a: (1 + a.severity.rank) * (a.is_own and not a.resolved))
    firing = {(a.key, a.starts_at): a.labels for a in alerts if a.is_own and not a.resolved}
    return [
        alert
        for alert in alerts
        if not (alert.resolved and alert.is_own)
        or firing.get((alert.key, alert.starts_at), alert.labels) == alert.labels
    ]
