"""Asking Claude Code: one line to its inbox socket, then its receipts and its transcript."""

import json
import os
import time
import uuid
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kairos_core.agents.claude_code.inbox import Inbox
from kairos_core.agents.claude_code.records import EXPIRED, HELD, HOW_TO_ALLOW, take
from kairos_core.agents.folders import claude_code_folder
from kairos_core.agents.messenger import (
    AT_A_PROMPT,
    MID_STEP,
    NotNowError,
    Progress,
    Reach,
    Stage,
    Trail,
    retraction,
    version_note,
)
from kairos_core.agents.processes import ancestors, arguments
from kairos_core.agents.transcript import Reading, dig
from kairos_core.home import Home
from kairos_core.sessions import Session

TESTED = "2.1.358"
PEER_PROTOCOL = 1
BYPASSING = {
    "--dangerously-skip-permissions",
    "bypassPermissions",
    "--permission-mode=bypassPermissions",
}
RECEIPTS = {
    "held": (Stage.WAITING, HELD),
    "delivered": (Stage.WAITING, MID_STEP),
    "denied": (Stage.DECLINED, "you denied the message"),
    "refused": (Stage.DECLINED, "its settings refuse messages (`crossSessionInbound`)"),
    "expired": (Stage.LOST, EXPIRED),
    "dropped": (Stage.LOST, "Claude Code dropped the message"),
}


class ClaudeCodeMessenger:
    def __init__(self, home: Home) -> None:
        self._inbox = Inbox()

    def reach(self, session: Session) -> Reach:
        entry = _registry_entry(session)
        if not entry.get("messagingSocketPath"):
            return Reach(
                False,
                "this Claude Code session has no inbox",
                "start it without --bare, on version 2.1.224 or later",
            )
        if entry.get("peerProtocol", PEER_PROTOCOL) != PEER_PROTOCOL:
            return Reach(False, "its inbox speaks a protocol unknown to Kairos", "update Kairos")
        # A session trusts its own descendants more, so the ask could slip past a hold.
        if session.pid in ancestors(os.getpid()):
            return Reach(
                False,
                "Kairos was started from inside this session",
                "start Kairos from a terminal of its own, or with `kairos service install`",
            )
        route = "through its inbox" + version_note(entry.get("version"), TESTED)
        # It is asked all the same: other settings may outrank these, and its receipt will tell.
        if obstacle := _obstacle(session):
            return Reach(True, f"{route}, but {obstacle}", HOW_TO_ALLOW)
        return Reach(True, route)

    def prepare(self, session: Session, code: str) -> Trail:
        conversation = _registry_entry(session).get("sessionId", session.conversation)
        reading = Reading.from_end_of(_transcript(session, conversation))
        return {"conversation": conversation, **asdict(reading)}

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        entry = _registry_entry(session)
        # Nothing can be taken back from its queue, and a dialog may stay open for hours.
        if entry.get("status") == "waiting":
            raise NotNowError(AT_A_PROMPT)
        message_id = str(uuid.uuid4()) if "sent_at" in trail else trail["id"]
        self._inbox.post(Path(entry["messagingSocketPath"]), entry["sessionId"], message_id, text)
        return trail

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        # The status is read first: a turn that it calls over has written its last words.
        entry = _registry_entry(session)
        reading = Reading.of(trail)
        conversation = entry.get("sessionId") or trail["conversation"]
        moved = conversation != trail["conversation"]
        markers = [code, trail["id"]]
        for record in reading.new_records(
            markers, lambda: _transcript(session, conversation), moved
        ):
            take(reading, record, code, trail["id"])
        if receipt := RECEIPTS.get(self._inbox.receipt(trail["id"]) or ""):
            reading.unread(*receipt)
        if entry.get("status") != "busy":
            reading.turn_ended()
        if reading.reason == MID_STEP and entry.get("status") == "waiting":
            reading.reason = AT_A_PROMPT
        return reading.progress({**trail, "conversation": conversation})

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        """The inbox takes nothing back, but what it has queued or held ends with the session."""
        entry = _registry_entry(session)
        # A held ask is left alone: its retraction would need approval too.
        if entry and self.follow(session, code, trail).reason in (MID_STEP, AT_A_PROMPT):
            address = Path(entry["messagingSocketPath"])
            self._inbox.post(address, trail["conversation"], str(uuid.uuid4()), retraction(code))

    def close(self) -> None:
        self._inbox.close()


def _registry_entry(session: Session) -> dict[str, Any]:
    """Empty once the session has ended, when the pid may be another's."""
    if session.ended_at is not None:
        return {}
    path = claude_code_folder(session.environment) / "sessions" / f"{session.pid}.json"
    try:
        with suppress(ValueError):
            return dict(json.loads(path.read_bytes()))
        # It may have been caught in the middle of a write.
        time.sleep(0.1)
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}


def _obstacle(session: Session) -> str:
    choice = None
    with suppress(OSError, ValueError):
        settings = (claude_code_folder(session.environment) / "settings.json").read_bytes()
        choice = dig(json.loads(settings), "crossSessionInbound")
    if choice in ("hold", "refuse"):
        return f"your settings {choice} messages"
    if choice is None and BYPASSING.intersection(arguments(session.pid)):
        return "it bypasses permissions, and so holds each ask for your approval"
    return ""


def _transcript(session: Session, conversation: str) -> Path | None:
    projects = claude_code_folder(session.environment) / "projects"
    return next(projects.glob(f"*/{conversation}.jsonl"), None)
