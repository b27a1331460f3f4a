"""What the records of a Codex transcript say about an ask."""

import json
from typing import Any

from kairos_core.agents.messenger import Stage, opening
from kairos_core.agents.transcript import UNKNOWN_RECORD, Reading, dig, texts

TURN_ENDS = ("task_complete", "turn_aborted")
INTERRUPTED = "its turn was interrupted, and Codex holds its queue until your next prompt"


def take(reading: Reading, record: dict[str, Any], code: str, route: str) -> None:
    kind = dig(record, "payload", "type")
    words = texts(dig(record, "payload", "content"))
    role = dig(record, "payload", "role") if record.get("type") == "response_item" else None
    if kind in TURN_ENDS:
        reading.turn_ended()
        if kind == "turn_aborted" and route == "queue":
            reading.unread(Stage.WAITING, INTERRUPTED)
        if kind == "turn_aborted" and route == "daemon":
            reading.unread(Stage.LOST, "its turn was interrupted before it read the ask")
    elif role == "assistant":
        reading.said(words, code)
    elif role in ("user", "developer") and opening(code) in words:
        reading.taken()
    elif not _repeats_text(record) and opening(code) in json.dumps(record):
        reading.unread(Stage.CANNOT_TELL, UNKNOWN_RECORD)


def _repeats_text(record: dict[str, Any]) -> bool:
    """Events for the screen, and the output of commands, may quote an ask that is still unread."""
    kind = str(dig(record, "payload", "type"))
    return record.get("type") == "event_msg" or kind.endswith("_output")
