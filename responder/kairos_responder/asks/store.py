"""Where asks are kept."""

import json
import secrets
from collections.abc import Sequence
from typing import Any

from kairos_core.database import Database
from kairos_core.wire import from_json, to_json
from kairos_responder.asks.ask import Ask

# No vowels, so no words; and nothing that reads as something else, like 0 and O.
CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ"
CODE_DIGITS = "23456789"


class AskStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def new_code(self) -> str:
        while True:
            alphabets = (CODE_LETTERS, CODE_DIGITS, CODE_LETTERS, CODE_LETTERS + CODE_DIGITS)
            code = "".join(map(secrets.choice, alphabets))
            if self.get(code) is None:
                return code

    def save(self, ask: Ask) -> Ask:
        row = (ask.code, ask.session.id, ask.state, ask.created_at, ask.closed_at)
        with self._database.transaction() as connection:
            connection.execute(
                "REPLACE INTO asks VALUES (?, ?, ?, ?, ?, ?)", (*row, json.dumps(to_json(ask)))
            )
        return ask

    def get(self, code: str) -> Ask | None:
        return next(iter(self._select("code = ?", code)), None)

    def open(self) -> list[Ask]:
        return self._select("closed_at IS NULL ORDER BY created_at")

    def newest(self, session: str | None = None, limit: int = -1, offset: int = 0) -> list[Ask]:
        whose = "session = ?" if session else "? IS NULL"
        order = "ORDER BY created_at DESC LIMIT ? OFFSET ?"
        return self._select(f"{whose} {order}", session or None, limit, offset)

    def unclosed_since(self, moment: float) -> list[Ask]:
        return self._select("closed_at IS NULL OR closed_at > ? ORDER BY created_at DESC", moment)

    def count_by_state(self) -> dict[str, int]:
        rows = self._database.query("SELECT state, count(*) FROM asks GROUP BY state")
        return {row[0]: row[1] for row in rows}

    def last_asked(self) -> dict[str, float]:
        rows = self._database.query("SELECT session, max(created_at) FROM asks GROUP BY session")
        return {row[0]: row[1] for row in rows}

    def note_inbox_reader(self, session: str, now: float) -> None:
        with self._database.transaction() as connection:
            connection.execute("REPLACE INTO inbox_readers VALUES (?, ?)", (session, now))

    def reads_inbox(self, session: str) -> bool:
        return bool(
            self._database.query("SELECT 1 FROM inbox_readers WHERE session = ?", [session])
        )

    def prune(self, before: float, live_sessions: Sequence[str]) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM asks WHERE closed_at < ?", [before])
            connection.execute(
                "DELETE FROM inbox_readers"
                " WHERE read_at < ? AND session NOT IN (SELECT value FROM json_each(?))",
                (before, json.dumps(live_sessions)),
            )

    def _select(self, where: str, *values: Any) -> list[Ask]:
        rows = self._database.query(f"SELECT ask FROM asks WHERE {where}", values)
        return [from_json(Ask, json.loads(row[0])) for row in rows]
