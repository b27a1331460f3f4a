"""What the records of a Claude Code transcript say about an ask."""

import json
from typing import Any

from kairos_core.agents.messenger import MID_STEP, Stage, opening
from kairos_core.agents.transcript import UNKNOWN_RECORD, Reading, dig, texts

HOW_TO_ALLOW = "`kairos connect claude-code --without-approval` shows how to allow delivery"
HELD = f"it is held for your approval in that session; {HOW_TO_ALLOW}"
EXPIRED = f"it was held for your approval, and expired; {HOW_TO_ALLOW}"


def take(reading: Reading, record: dict[str, Any], code: str, message_id: str) -> None:
    # A subagent's lines are not the session's words.
    if record.get("isSidechain"):
        return
    kind = record.get("type")
    origin = record.get("origin") or dig(record, "attachment", "origin")
    notice = texts(record.get("content"))
    if kind == "assistant":
        reading.said(_own_words(dig(record, "message", "content")), code)
    elif kind in ("user", "attachment") and dig(origin, "msg_id") == message_id:
        reading.taken()
    elif record.get("operation") == "enqueue" and opening(code) in notice:
        reading.unread(Stage.WAITING, MID_STEP)
    elif kind == "system" and notice.startswith("Held") and opening(code) in notice:
        reading.unread(Stage.WAITING, HELD)
    elif not _repeats_text(record) and opening(code) in json.dumps(record):
        reading.unread(Stage.CANNOT_TELL, UNKNOWN_RECORD)


def _repeats_text(record: dict[str, Any]) -> bool:
    """Notices, logs and the output of commands may quote an ask that is still unread."""
    notice = record.get("type") in ("queue-operation", "system", "api-request-blob")
    return notice or "toolUseResult" in record


def _own_words(content: Any) -> str:
    """Its text, and what it sends: in mid-turn, Claude Code has the model reply by a tool call."""
    blocks = content if isinstance(content, list) else []
    sent = (dig(b, "input", "message") for b in blocks if dig(b, "name") == "SendMessage")
    return "\n".join([texts(content), *map(texts, sent)])
