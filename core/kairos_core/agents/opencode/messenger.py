"""Asking OpenCode 2, through the service that its terminals share."""

import json
from typing import Any

import psutil

from kairos_core.agents.folders import opencode_state_folder
from kairos_core.agents.messenger import (
    NotNowError,
    Progress,
    Reach,
    Stage,
    Trail,
    opening,
    version_note,
)
from kairos_core.agents.opencode.database import query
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


class OpenCode2Messenger:
    def __init__(self, home: Home) -> None:
        pass

    def reach(self, session: Session) -> Reach:
        pid, version = _service(session)
        if pid != session.pid:
            return Reach(
                False,
                "it does not run on OpenCode's shared service",
                "start it without --standalone",
            )
        if not session.conversation:
            return Reach(False, "it has no conversation yet", "give it a first prompt")
        return Reach(True, f"through its service{version_note(version, TESTED)}")

    def prepare(self, session: Session, code: str) -> Trail:
        newest = "SELECT max(seq) FROM session_message WHERE session_id = ?"
        return {"offset": query(session, newest, session.conversation)[0][0] or 0}

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        if not (reach := self.reach(session)).reachable:
            raise NotNowError(reach.finding)
        # A synthetic message is not taken for the user's words; the screen shows its description.
        body = json.dumps({"text": text, "description": printable(text, 120)})
        run_tool(
            session, "api", "post", f"/api/session/{session.conversation}/synthetic", "-d", body
        )
        return trail

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        reading = Reading.of(trail)
        # The inbox is read first: a message that has left it is among the others by then.
        waiting = not reading.is_read and _in_inbox(session, code)
        reading.unread(*((Stage.WAITING, IN_INBOX) if waiting else (Stage.ABSENT, "")))
        rows = query(session, NEW_MESSAGES, f"%{code}%", session.conversation, reading.offset)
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
        for message in _in_inbox(session, code):
            path = f"/api/session/{session.conversation}/inbox/{message}"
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


def _in_inbox(session: Session, code: str) -> list[str]:
    statement = """
        SELECT id FROM session_inbox
        WHERE session_id = ? AND type = 'synthetic' AND instr(payload, ?)
    """
    return [row[0] for row in query(session, statement, session.conversation, opening(code))]


def _service(session: Session) -> tuple[int | None, object]:
    """The running service's pid and version. The password beside them is never used."""
    try:
        entry = json.loads(
            (opencode_state_folder(session.environment) / "service.json").read_bytes()
        )
    except FileNotFoundError:
        return None, None
    return entry["pid"] if psutil.pid_exists(entry["pid"]) else None, entry.get("version")
