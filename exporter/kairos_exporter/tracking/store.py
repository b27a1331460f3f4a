"""What a restart could not work out again: names, past conversations, and orphans' owners."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from kairos_core.files import write_whole
from kairos_core.sessions import Session
from kairos_exporter.tracking.process import Role
from kairos_exporter.tracking.roster import Roster
from kairos_exporter.tracking.session import TrackedSession, assign
from kairos_exporter.tracking.table import ProcessTable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SessionStore:
    path: Path
    boot: str

    def restore(self, roster: Roster, table: ProcessTable, now: float) -> None:
        """Losing the file loses little, so a damaged one is only logged."""
        try:
            saved = json.loads(self.path.read_bytes())
            for entry in saved["sessions"]:
                fields = entry["session"] | {"temp_folders": (*entry["session"]["temp_folders"],)}
                session = TrackedSession(
                    Session(**fields),
                    entry["given_name"],
                    entry["conversations"],
                    is_client=entry["is_client"],
                    restored=True,
                )
                roster.listed[session.id] = session
                if saved["boot"] == self.boot:
                    _restore_processes(session, entry["members"], table)
                    if entry["daemon"] and (daemon := table.by_pid.get(entry["daemon"][0])):
                        session.daemon = (
                            daemon if daemon.status.start == entry["daemon"][1] else None
                        )
                        session.active_at = None if session.is_client else now
        except FileNotFoundError:
            pass
        except (OSError, ValueError, LookupError, TypeError) as error:
            log.warning("%s cannot be read, so sessions are found afresh: %r", self.path, error)

    def describe(self, roster: Roster) -> object:
        entries = [
            {
                "session": vars(session.info),
                "given_name": session.given_name,
                "conversations": session.conversations,
                "is_client": session.is_client,
                "daemon": session.daemon and (session.daemon.pid, session.daemon.status.start),
                "members": [(p.pid, p.status.start, p.role) for p in session.members],
            }
            for session in (*roster.past.values(), *roster.listed.values())
        ]
        return {"boot": self.boot, "sessions": entries}

    def write(self, description: object) -> bool:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(self.path, json.dumps(description))
        except OSError as error:
            log.info("%s cannot be written: %s", self.path, error)
            return False
        return True


def _restore_processes(
    session: TrackedSession, members: list[tuple[int, int, str]], table: ProcessTable
) -> None:
    for pid, start, role in members:
        if (process := table.by_pid.get(pid)) and process.status.start == start:
            assign(process, session, Role(role))
