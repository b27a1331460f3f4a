"""An ask as the human reads it: in the commands, the API, the pages and notifications."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from kairos_core.resources import Resource
from kairos_core.units import MB, format_size
from kairos_responder.asks.ask import Ask
from kairos_responder.asks.states import UNREAD, State

TimeWriter = Callable[[float | None], str]


@dataclass(frozen=True)
class AskReport:
    code: str
    session: str
    name: str
    tool: str
    resource: Resource | None
    # The id of the alert that drew it.
    alert: int | None
    state: State
    sentence: str
    # What measurement says, in words; empty while it says nothing.
    recovery: str
    reason: str
    reply: str | None
    text: str
    asked_at: float
    seen_at: float | None
    reminded_at: float | None
    answered_at: float | None
    recovered_at: float | None
    freed_bytes: float | None
    no_better: bool


def report(ask: Ask, zone: tzinfo, now: float) -> AskReport:
    today = datetime.fromtimestamp(now, zone).date()

    def at(moment: float | None) -> str:
        then = datetime.fromtimestamp(moment or ask.created_at, zone)
        return f"{then:%H:%M}" if then.date() == today else f"{then:%H:%M on %d %b}"

    return AskReport(
        code=ask.code,
        session=ask.session.id,
        name=ask.session.name,
        tool=ask.session.tool,
        resource=ask.resource,
        alert=ask.episode,
        state=ask.state,
        sentence=_sentence(ask, at),
        recovery=_recovery(ask, at),
        reason=ask.reason,
        reply=ask.reply if ask.state is State.ANSWERED else None,
        text=ask.text,
        asked_at=ask.created_at,
        seen_at=ask.seen_at,
        reminded_at=ask.reminded_at,
        answered_at=ask.answered_at,
        recovered_at=ask.outcome.recovered_at,
        freed_bytes=ask.outcome.freed_bytes,
        no_better=ask.outcome.no_better,
    )


def _sentence(ask: Ask, at: TimeWriter) -> str:
    asked = f"Asked at {at(ask.sent_at)}"
    reminded = f", reminded at {at(ask.reminded_at)}" if ask.reminded_at else ""
    why = f": {ask.reason.rstrip('.')}" if ask.reason else ""
    if ask.state is State.ANSWERED:
        return f"{asked}; answered at {at(ask.answered_at)}: “{ask.reply}”"
    if ask.cannot_tell and ask.state is not State.ENDED:
        return f"{asked}; Kairos cannot tell what became of it{why}."
    if ask.withdrawn and ask.sent_at and ask.state in UNREAD:
        return f"{asked}; not read, and no longer needed."
    read = f"{asked}, read at {at(ask.seen_at)}{reminded}; no reply yet{why}."
    tried = asked if ask.sent_at else f"Tried to ask from {at(ask.created_at)}"
    return {
        State.PENDING: f"{tried}; not sent{'' if ask.withdrawn else ' yet'}{why}.",
        State.UNREACHABLE: f"Could not be asked at {at(ask.created_at)}{why}.",
        State.SENT: f"{asked}; not read yet{why}.",
        State.NOT_REACHED: f"{tried}; it has not seen the message{why}.",
        State.SEEN: read,
        State.ANSWERING: f"{asked}{reminded}; it is replying now." if ask.replying else read,
        State.UNANSWERED: f"{asked}{reminded}; no reply{why}.",
        State.ENDED: f"{tried}; the session ended at {at(ask.changed_at)} without a reply.",
        State.DECLINED: f"{asked}; the message was refused{why}.",
        State.OBSERVED: f"Would have been asked at {at(ask.created_at)}; Kairos is only observing.",
    }[ask.state]


def _recovery(ask: Ask, at: TimeWriter) -> str:
    outcome = ask.outcome
    sentences = []
    if outcome.recovered_at:
        sentences.append(f"Back to normal since {at(outcome.recovered_at)}.")
    elif outcome.no_better:
        sentences.append("Answered, but no better.")
    if outcome.freed_bytes and outcome.freed_bytes >= MB:
        sentences.append(f"{format_size(outcome.freed_bytes)} freed since the ask.")
    return " ".join(sentences)
