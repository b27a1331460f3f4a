"""What the records of a Claude Code transcript say about an ask."""

from typing import Any

from kairos_core.agents.messenger import Stage, opening
from kairos_core.agents.transcript import UNKNOWN_RECORD, Reading, dig, texts

QUEUED = "it is in the middle of a step, and reads messages when that ends"
_ALLOW = "`kairos connect claude-code --without-approval` shows how to allow delivery"
HELD = f"it is held for your approval in that session; {_ALLOW}"
EXPIRED = f"it was held for your approval, and expired; {_ALLOW}"


def read_on(reading: Reading, code: str, message_id: str) -> None:
    for record in reading.new_records([code, message_id]):
        # A subagent's lines are not the session's words.
        if not record.get("isSidechain"):
            _take(reading, record, code, message_id)


def _take(reading: Reading, record: dict[str, Any], code: str, message_id: str) -> None:
    kind = record.get("type")
    origin = record.get("origin") or dig(record, "attachment", "origin")
    about_the_ask = opening(code) in texts(record.get("content"))
    if kind == "assistant":
        reading.said(_own_words(dig(record, "message", "content")), code)
    elif dig(origin, "msg_id") == message_id:
        if kind in ("user", "attachment"):
            reading.taken()
        elif kind != "queue-operation":
            reading.unread(Stage.CANNOT_TELL, UNKNOWN_RECORD)
    elif kind == "queue-operation" and about_the_ask and record.get("operation") == "enqueue":
        reading.unread(Stage.WAITING, QUEUED)
    elif kind == "system" and about_the_ask and texts(record["content"]).startswith("Held"):
        reading.unread(Stage.WAITING, HELD)
    elif kind == "user" and opening(code) in _plain_text(record):
        reading.unread(Stage.CANNOT_TELL, UNKNOWN_RECORD)


def _plain_text(record: dict[str, Any]) -> str:
    return texts(dig(record, "message", "content"))


def _own_words(content: Any) -> str:
    """Its text, and what it sends: in mid-turn, Claude Code has the model reply by a tool call."""
    blocks = content if isinstance(content, list) else []
    sent = (dig(b, "input", "message") for b in blocks if dig(b, "name") == "SendMessage")
    return "\n".join([texts(content), *map(texts, sent)])
