"""The small interface behind which each tool takes an ask and gives its reply."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol

from kairos_core.sessions import Session
from kairos_core.text import printable
from kairos_core.units import HOUR

REPLY_LIMIT = 500
QUEUED_ASK_LASTS = 6 * HOUR
MID_STEP = "it is in the middle of a step, and reads messages when that ends"
AT_A_PROMPT = "it is waiting for you at a prompt"

# A messenger's own notes on one ask, such as a transcript offset. They are stored as JSON, so
# that following resumes after a restart.
Trail = Mapping[str, Any]


class Stage(StrEnum):
    # No sign that the message was ever sent. After a crash, this alone allows sending it again.
    ABSENT = "absent"
    # Queued, held or waiting at a prompt: it may yet be read.
    WAITING = "waiting"
    # The tool dropped it unread, as when a hold expires.
    LOST = "lost"
    DECLINED = "declined"
    SEEN = "seen"
    ANSWERING = "answering"
    ANSWERED = "answered"
    # The tool's records are missing or not understood.
    CANNOT_TELL = "cannot_tell"


@dataclass(frozen=True)
class Progress:
    stage: Stage
    trail: Trail = field(default_factory=dict)
    # For the human, when the tool tells: "it is held for your approval; ...".
    reason: str = ""
    reply: str = ""


@dataclass(frozen=True)
class Reach:
    reachable: bool
    # The route, or why there is none.
    finding: str
    mend: str = ""


NO_CONVERSATION = Reach(False, "it has no conversation yet", "give it a prompt")


class NotNowError(Exception):
    """Nothing was sent, and sending may work later. The message says why, for the human."""


class Messenger(Protocol):
    """Every call is given the session as it is now, and returns within a few seconds."""

    def reach(self, session: Session) -> Reach:
        """Whether an ask could be sent, without sending one."""

    def prepare(self, session: Session, code: str) -> Trail:
        """Where to look for the message. Stored before it is sent."""

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        """Send the ask or, with the same code and the trail so far, its reminder."""

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        """How far the ask has come, reading only what is new since the trail."""

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        """Take back whatever is still queued, where the tool allows it."""


def opening(code: str) -> str:
    """The words that an ask and its reminder open with."""
    return f"Kairos ask {code}"


def retraction(code: str) -> str:
    """Queued behind an ask that cannot be taken back, so that the model reads both at once."""
    return f"Kairos withdraws its message {code}, which is out of date. Do nothing about it."


def with_expiry(text: str) -> str:
    """For a queue that outlives its session, where an ask stays while Kairos is down."""
    moment = time.strftime("%Y-%m-%d %H:%M", time.gmtime(time.time() + QUEUED_ASK_LASTS))
    return f"{text}\nAfter {moment} UTC this message is out of date: then do nothing about it."


def version_note(found: object, tested: str) -> str:
    """For `kairos doctor`, when a tool is not at the version that its messenger was tried on."""
    if found in (tested, None):
        return ""
    return f" (version {printable(str(found), 20)}; tested with {tested})"


def find_reply(words: str, code: str) -> str | None:
    """The line of a session's own words that opens with `Kairos` and the code, Markdown or not.

    An ask opens with "Kairos ask CODE" and has no line of this form, so an echo never counts.
    """
    start = rf"^[ \t>#*_`\"'\[(+-]*(?:\d+[.)][ *_`]+)?Kairos[ \t:*_`\[#-]+{re.escape(code)}"
    match = re.search(rf"{start}(?![a-z0-9])(.*)", words, re.IGNORECASE | re.MULTILINE)
    if match is None:
        return None
    rest = re.sub(r"^[*_`\])]+", "", match[1]).rstrip(" \r*_`")
    return printable(f"Kairos {code}{rest}", REPLY_LIMIT)
