"""The states of an ask, in the only order that it passes through them. See docs/asks.md."""

from enum import StrEnum


class State(StrEnum):
    PENDING = "pending"
    UNREACHABLE = "unreachable"
    SENT = "sent"
    NOT_REACHED = "not_reached"
    SEEN = "seen"
    ANSWERING = "answering"
    UNANSWERED = "unanswered"
    ENDED = "ended"
    ANSWERED = "answered"
    DECLINED = "declined"
    # Under `--observe`: it would have been sent.
    OBSERVED = "observed"

    def follows(self, other: "State") -> bool:
        return _ORDER[self] > _ORDER[other]


_ORDER = {state: place for place, state in enumerate(State)}

UNREAD = frozenset({State.PENDING, State.UNREACHABLE, State.SENT, State.NOT_REACHED})
READ = frozenset({State.SEEN, State.ANSWERING})
FINAL = frozenset({State.ANSWERED, State.DECLINED, State.OBSERVED})
