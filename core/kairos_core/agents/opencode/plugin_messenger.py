"""Asking OpenCode 1. It opens no port, so a plugin inside it fetches the ask."""

import time

from kairos_core.agents.connecting.tools import why_no_hook
from kairos_core.agents.mailbox import Mailbox
from kairos_core.agents.messenger import (
    NO_CONVERSATION,
    Progress,
    Reach,
    Trail,
    opening,
    version_note,
)
from kairos_core.agents.opencode.database import query
from kairos_core.agents.transcript import Reading
from kairos_core.home import Home
from kairos_core.sessions import Session

TESTED = "1.19.5"
# Each message since a moment: when it began, whose it is, and its finished text about the code.
NEW_MESSAGES = """
    SELECT time_created, json_extract(data, '$.role'), (
        SELECT group_concat(json_extract(part.data, '$.text'), char(10)) FROM part
        WHERE message_id = message.id AND part.data LIKE ?
          AND json_extract(part.data, '$.type') = 'text'
          AND (json_extract(part.data, '$.time') IS NULL OR json_extract(part.data, '$.time.end'))
    ) FROM message
    WHERE session_id = ? AND time_created >= ? AND json_extract(data, '$.summary') IS NOT 1
    ORDER BY time_created, id
"""


class OpenCode1Messenger:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._mailbox = Mailbox(home)

    def reach(self, session: Session) -> Reach:
        presence = self._mailbox.presence(_address(session), session.started_at)
        if presence is None:
            return why_no_hook(self._home, session)
        if not presence.conversation:
            return NO_CONVERSATION
        found = query(session, "SELECT version FROM session WHERE id = ?", presence.conversation)
        version = found[0][0] if found else None
        return Reach(True, f"through the Kairos plugin{version_note(version, TESTED)}")

    def prepare(self, session: Session, code: str) -> Trail:
        return {"offset": int(time.time() * 1000), "conversation": "", "stored_at": None}

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        return self._mailbox.post(_address(session), code, text, trail)

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        presence = self._mailbox.presence(_address(session), session.started_at)
        reading = Reading.of(trail)
        conversation, stored_at = trail["conversation"], trail["stored_at"]
        if presence and stored_at is None:
            conversation = presence.conversation or conversation
        for began, role, words in query(
            session, NEW_MESSAGES, f"%{code}%", conversation, reading.offset
        ):
            # The ask is stored at once; it is read when the model's next message begins.
            if role == "user" and stored_at is None and (words or "").startswith(opening(code)):
                stored_at = began
            elif role == "assistant" and stored_at is not None and began >= stored_at:
                if not reading.is_read:
                    reading.taken()
                reading.said(words or "", code)
                # This message may still be growing, so the next look begins with it.
                reading.offset = began
        if presence is None or presence.state == "idle":
            reading.turn_ended()
        trail = self._mailbox.track(_address(session), code, reading, trail)
        return reading.progress({**trail, "conversation": conversation, "stored_at": stored_at})

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        self._mailbox.withdraw(_address(session), code)

    def close(self) -> None:
        pass


def _address(session: Session) -> str:
    return f"opencode-{session.pid}"
