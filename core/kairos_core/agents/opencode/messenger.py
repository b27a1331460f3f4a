"""Asking OpenCode 2, through the service that its terminals share."""

import json
from typing import Any

from kairos_core.agents.folders import opencode_state_folder
from kairos_core.agents.messenger import (
    NO_CONVERSATION,
    Progress,
    Reach,
    Stage,
    Trail,
    opening,
    version_note,
    with_expiry,
)
from kairos_core.agents.opencode.database import query
from kairos_core.agents.processes import arguments
from kairos_core.agents.programs import run_tool
from kairos_core.agents.transcript import UNKNOWN_RECORD, Reading, dig, texts
from kairos_core.home import Home
from kairos_core.sessions import Session
from kairos_core.text import printable

TESTED = "2.2.5"
IN_INBOX = "it is in the middle of a step, or waiting for you at a prompt"
# A message can be large, so only one that mentions the code is fetched.
NEW_MESSAGES = """
    SELECT seq, type, CASE WHEN data LIKE ? THEN data END FROM session_message
    WHERE session_id = ? AND seq >= ? ORDER BY seq
"""
# Only a command ties a conversation to its terminal. Until then, it is the one used in that folder.
WITHOUT_COMMANDS = """
    SELECT id FROM session_v2
    WHERE directory = ?1 AND parent_id IS NULL AND time_updated >= ?2 AND NOT EXISTS (
        SELECT 1 FROM session_message
        WHERE session_id = session_v2.id AND time_created >= ?2 AND instr(data, '"name":"shell"')
    )
"""


class OpenCode2Messenger:
    def __init__(self, home: Home) -> None:
        pass

    def reach(self, session: Session) -> Reach:
        pid, version = _service(session)
        # A terminal that has run no command yet is known by its own pid, not the service's.
        is_client = not session.conversation and "--standalone" not in arguments(session.pid)
        if pid is None or (pid != session.pid and not is_client):
            finding = "it does not run on OpenCode's shared service"
            return Reach(False, finding, "start it without --standalone")
        if not _conversation(session):
            return NO_CONVERSATION
        return Reach(True, f"through its service{version_note(version, TESTED)}")

    def prepare(self, session: Session, code: str) -> Trail:
        conversation = _conversation(session)
        newest = "SELECT max(seq) FROM session_message WHERE session_id = ?"
        return {
            "conversation": conversation,
            "offset": query(session, newest, conversation)[0][0] or 0,
        }

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        # A synthetic message is not taken for the user's words; the screen shows its description.
        body = json.dumps({"text": with_expiry(text), "description": printable(text, 120)})
        path = f"/api/session/{trail['conversation']}/synthetic"
        run_tool(session, "api", "post", path, "-d", body)
        return trail

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        reading = Reading.of(trail)
        # The inbox is read first: a message that has left it is among the others by then.
        waiting = not reading.is_read and _in_inbox(session, code, trail)
        reading.unread(*((Stage.WAITING, IN_INBOX) if waiting else (Stage.ABSENT, "")))
        rows = query(session, NEW_MESSAGES, f"%{code}%", trail["conversation"], reading.offset)
        growing = None
        for number, kind, data in rows:
            _take(reading, kind, json.loads(data) if data else {}, code)
            # The model's last message may still be growing, so the next look begins with it.
            growing = number if kind == "assistant" else None if kind == "idle" else growing
            reading.offset = growing or number
        return reading.progress(trail)

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        # `opencode api` would start a stopped service, and leave it running.
        private = [] if _service(session)[0] else ["--standalone"]
        for message in _in_inbox(session, code, trail):
            path = f"/api/session/{trail['conversation']}/inbox/{message}"
            run_tool(session, "api", *private, "delete", path)

    def close(self) -> None:
        pass


def _take(reading: Reading, kind: str, message: dict[str, Any], code: str) -> None:
    if kind == "idle":
        reading.turn_ended()
    elif kind == "assistant":
        if dig(message, "time", "streamed") or dig(message, "time", "completed"):
            blocks = [block for block in message["content"] if dig(block, "type") == "text"]
            reading.said(texts(blocks), code)
    elif kind == "synthetic" and texts(message.get("text")).startswith(opening(code)):
        reading.taken()
    elif kind not in ("user", "shell") and opening(code) in json.dumps(message):
        reading.unread(Stage.CANNOT_TELL, UNKNOWN_RECORD)


def _in_inbox(session: Session, code: str, trail: Trail) -> list[str]:
    statement = """
        SELECT id FROM session_inbox
        WHERE session_id = ? AND type = 'synthetic' AND instr(payload, ?)
    """
    return [row[0] for row in query(session, statement, trail["conversation"], opening(code))]


def _conversation(session: Session) -> str:
    if session.conversation:
        return session.conversation
    found = query(session, WITHOUT_COMMANDS, session.folder, session.started_at * 1000)
    return str(found[0][0]) if len(found) == 1 else ""


def _service(session: Session) -> tuple[int | None, object]:
    """The running service's pid and version. The password beside them is never used."""
    path = opencode_state_folder(session.environment) / "service.json"
    try:
        entry = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None, None
    running = "--service" in arguments(entry["pid"])
    return entry["pid"] if running else None, entry.get("version")
