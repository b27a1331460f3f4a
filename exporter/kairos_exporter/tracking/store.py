"""What a restart could not work out again: names, past conversations, and orphans' owners."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kairos_core.files import write_whole
from kairos_core.sessions import Session
from kairos_core.wire import from_json
from kairos_exporter.tracking.process import Process, Role
from kairos_exporter.tracking.roster import Roster
from kairos_exporter.tracking.session import TrackedSession, assign
from kairos_exporter.tracking.table import ProcessTable

log = logging.getLogger(__name__)

# Apart, because the first is long and the second changes often.
PAST, LISTED = "past-sessions.json", "sessions.json"


class SessionStore:
    def __init__(self, folder: Path, boot: str) -> None:
        self._folder = folder
        self._boot = boot
        self._written: dict[str, object] = {}

    def restore(self, roster: Roster, table: ProcessTable, now: float) -> None:
        """Losing a file loses little, so a damaged one is only logged."""
        for name in (PAST, LISTED):
            try:
                saved = json.loads((self._folder / name).read_bytes())
                for entry in saved["sessions"]:
                    session = _session(entry)
                    roster.listed[session.id] = session
                    if saved["boot"] == self._boot:
                        _restore_processes(session, entry, table, now)
            except FileNotFoundError:
                pass
            except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
                log.warning("%s is damaged, and is passed over: %r", self._folder / name, error)

    def describe(self, roster: Roster) -> dict[str, object]:
        """What to write, by file. It shares nothing that a later sample changes."""
        files = {PAST: roster.past.values(), LISTED: roster.listed.values()}
        return {name: {"boot": self._boot, "sessions": _entries(s)} for name, s in files.items()}

    def write(self, files: dict[str, object]) -> None:
        """On a full disk it is tried again the next time."""
        for name, content in files.items():
            if content == self._written.get(name):
                continue
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_whole(self._folder / name, json.dumps(content))
                self._written[name] = content
            except OSError as error:
                log.info("%s cannot be written: %s", self._folder / name, error)


def _entries(sessions: Iterable[TrackedSession]) -> list[dict[str, Any]]:
    return [
        {
            "session": vars(session.info),
            "given_name": session.given_name,
            "conversations": session.conversations,
            "is_client": session.is_client,
            "daemon": session.daemon and (session.daemon.pid, session.daemon.status.start),
            "members": [(p.pid, p.status.start, p.role) for p in session.members],
        }
        for session in sessions
    ]


def _session(entry: dict[str, Any]) -> TrackedSession:
    return TrackedSession(
        from_json(Session, entry["session"]),
        str(entry["given_name"]),
        list(entry["conversations"]),
        is_client=entry["is_client"],
        restored=True,
    )


def _restore_processes(
    session: TrackedSession, entry: dict[str, Any], table: ProcessTable, now: float
) -> None:
    def find(pid: int, start: int) -> Process | None:
        process = table.by_pid.get(pid)
        return process if process and process.status.start == start else None

    for pid, start, role in entry["members"]:
        if process := find(pid, start):
            assign(process, session, Role(role))
    if entry["daemon"]:
        session.daemon = find(*entry["daemon"])
        session.active_at = None if session.is_client else now
