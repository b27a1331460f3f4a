"""Asking Gemini CLI. It listens on nothing, so the ask waits for one of its hooks."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kairos_core.agents.connecting.tools import why_no_hook
from kairos_core.agents.folders import gemini_folder
from kairos_core.agents.mailbox import Mailbox, Presence
from kairos_core.agents.messenger import NotNowError, Progress, Reach, Stage, Trail, opening
from kairos_core.agents.processes import ancestors
from kairos_core.agents.transcript import UNKNOWN_RECORD, Reading, texts
from kairos_core.home import Home
from kairos_core.sessions import Session


class GeminiMessenger:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._mailbox = Mailbox(home)

    def reach(self, session: Session) -> Reach:
        if self._address(session) is None:
            return why_no_hook(self._home, session)
        return Reach(True, "through its hooks, while it works; it cannot be woken when idle")

    def prepare(self, session: Session, code: str) -> Trail:
        if (address := self._address(session)) is None:
            raise NotNowError(self.reach(session).finding)
        conversation = self._presence(session, address).conversation
        reading = Reading.from_end_of(_transcript(session, conversation))
        return {"address": address, "conversation": conversation, **asdict(reading)}

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        return self._mailbox.post(trail["address"], code, text, trail)

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        presence = self._presence(session, trail["address"])
        conversation = presence.conversation or trail["conversation"]
        reading = Reading.of(trail)
        moved = conversation != trail["conversation"]
        for record in reading.new_records(
            [code], lambda: _transcript(session, conversation), moved
        ):
            take(reading, record, code)
        if presence.state == "idle":
            reading.turn_ended()
        trail = self._mailbox.track(trail["address"], code, reading, trail)
        return reading.progress({**trail, "conversation": conversation})

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        self._mailbox.withdraw(trail["address"], code)

    def close(self) -> None:
        pass

    def _address(self, session: Session) -> str | None:
        """Hooks run under the session's process, or under the copy of itself that it starts."""
        for address in self._mailbox.addresses("gemini"):
            pid = address.removeprefix("gemini-")
            present = pid.isdecimal() and self._mailbox.presence(address, session.started_at)
            if present and session.pid in (int(pid), *ancestors(int(pid))[:1]):
                return address
        return None

    def _presence(self, session: Session, address: str) -> Presence:
        return self._mailbox.presence(address, session.started_at) or Presence("idle", "")


def take(reading: Reading, record: dict[str, Any], code: str) -> None:
    if record.get("type") == "gemini":
        reading.said(texts(record.get("content")), code)
    if not reading.is_read and opening(code) in json.dumps(record):
        # It lies in a prompt, or at the end of a tool's result.
        if record.get("type") in ("user", "gemini"):
            reading.taken()
        elif record.get("type") not in ("info", "warning", "error"):
            reading.unread(Stage.CANNOT_TELL, UNKNOWN_RECORD)


def _transcript(session: Session, conversation: str) -> Path | None:
    pattern = f"tmp/*/chats/session-*-{conversation[:8]}.jsonl"
    found = gemini_folder(session.environment).glob(pattern)
    return max(found, key=lambda path: path.stat().st_mtime, default=None)
