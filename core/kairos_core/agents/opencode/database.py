"""OpenCode's history, which both versions keep in SQLite."""

import sqlite3
from contextlib import closing
from typing import Any

from kairos_core.agents.folders import opencode_data_folder
from kairos_core.sessions import Session


def query(session: Session, statement: str, *values: object) -> list[Any]:
    name = session.environment.get("OPENCODE_DB") or "opencode.db"
    address = (opencode_data_folder(session.environment) / name).as_uri()
    with closing(sqlite3.connect(f"{address}?mode=ro", uri=True, timeout=2)) as database:
        return database.execute(statement, values).fetchall()
