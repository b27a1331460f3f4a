"""What the human has been told of an episode, as it is stored."""

import json
import sqlite3
from dataclasses import dataclass

from kairos_core.alerts import Severity

SEVERITIES = tuple(Severity)
WITH_ATTENTION = "SELECT * FROM episodes LEFT JOIN attention ON episode = id"


@dataclass(frozen=True, slots=True)
class Attention:
    """The columns are explained in schema/1-notify.sql."""

    reason: str = ""
    due_at: float | None = None
    waiting: bool = False
    told_at: float | None = None
    # -1 until it has been told.
    told_rank: int = -1
    told_on: tuple[str, ...] = ()
    ending: str | None = None
    acknowledged_rank: int | None = None

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> "Attention":
        if row["episode"] is None:
            return _UNSEEN
        return cls(
            row["reason"],
            row["due_at"],
            bool(row["waiting"]),
            row["told_at"],
            row["told_rank"],
            tuple(json.loads(row["told_on"])),
            row["ending"],
            row["acknowledged_rank"],
        )

    def save(self, connection: sqlite3.Connection, episode: int) -> None:
        told = (self.told_at, self.told_rank, json.dumps(self.told_on), self.ending)
        connection.execute(
            "REPLACE INTO attention VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (episode, self.reason, self.due_at, self.waiting, *told, self.acknowledged_rank),
        )


_UNSEEN = Attention()
