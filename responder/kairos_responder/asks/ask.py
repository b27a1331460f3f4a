"""An ask, as a pure state machine: each event returns the ask that follows from it."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from kairos_core.agents.messenger import Progress, Stage
from kairos_core.ask_policy import Occasion
from kairos_core.resources import Resource
from kairos_core.sessions import Session
from kairos_core.settings.asks import AskSettings
from kairos_responder.asks.states import FINAL, READ, UNREAD, State

_WAITING = (State.PENDING, State.NOT_REACHED)


class Route(StrEnum):
    TOOL = "tool"
    COMMAND = "command"
    INBOX = "inbox"


@dataclass(frozen=True)
class Outcome:
    """What measurement says, which is kept apart from what the session says."""

    # The use that a second look must be under.
    threshold: float | None = None
    mount: str = ""
    free_at_ask: float | None = None
    # The session's counter at the last look, and what it has added in watched time since the reply.
    counter: float | None = None
    used: float = 0
    used_in: float = 0
    freed_bytes: float | None = None
    looked_again: bool = False
    no_better: bool = False
    recovered_at: float | None = None


@dataclass(frozen=True)
class Ask:
    code: str
    # As it was last seen, so that its records can be read once more after it has ended.
    session: Session
    text: str
    created_at: float
    # None for an ask by hand about everything.
    resource: Resource | None = None
    # Both None for an ask that no alert drew.
    occasion: Occasion | None = None
    episode: int | None = None
    state: State = State.PENDING
    reason: str = ""
    reply: str = ""
    route: Route | None = None
    trail: dict[str, Any] = field(default_factory=dict)
    # Set before sending, so that after a crash the message is looked for, not sent again.
    attempted: bool = False
    # Nothing more is delivered: the use or the session has ended.
    withdrawn: bool = False
    replying: bool = False
    cannot_tell: bool = False
    # Seconds that Kairos has watched since the ask was made, seen or answered. Sleep is left out.
    waited: float = 0
    sent_at: float | None = None
    seen_at: float | None = None
    reminded_at: float | None = None
    answered_at: float | None = None
    # When it took its present state.
    changed_at: float = 0
    closed_at: float | None = None
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def needs_sending(self) -> bool:
        return self.sent_at is None and self.state in UNREAD and not self.withdrawn

    @property
    def was_dropped(self) -> bool:
        """It was withdrawn while it waited to be sent, and so holds back no later ask."""
        return self.withdrawn and not self.attempted and self.state in _WAITING

    @property
    def awaits_reply(self) -> bool:
        return self.attempted and self.state not in FINAL

    @property
    def touched_at(self) -> float:
        """When something last happened to it."""
        moments = (self.changed_at, self.sent_at, self.reminded_at, self.outcome.recovered_at)
        return max([self.created_at, *filter(None, moments)])

    @property
    def _has_a_timer(self) -> bool:
        if self.state is State.ANSWERED:
            return not self.outcome.looked_again
        return not self.withdrawn and self.state in (State.PENDING, State.SENT, *READ)

    def reminder_due(self, settings: AskSettings) -> bool:
        waiting = self.state in READ and not (self.withdrawn or self.cannot_tell)
        return waiting and self.reminded_at is None and self.waited >= settings.remind_after

    def unreachable(self, reason: str, now: float) -> Self:
        return replace(self._become(State.UNREACHABLE, now), reason=reason)

    def sent(self, now: float) -> Self:
        if self.sent_at is not None:
            return self
        waited = 0 if self.state is State.UNREACHABLE else self.waited
        ask = self._become(State.SENT, now)
        return replace(ask, attempted=True, sent_at=now, reason="", waited=waited)

    def seen(self, now: float) -> Self:
        if self.seen_at is not None or self.state in FINAL:
            return self
        return replace(self.sent(now)._become(State.SEEN, now), seen_at=now, waited=0, reason="")

    def reminded(self, now: float, settings: AskSettings) -> Self:
        # However late the reminder goes, the session gets its full time to answer it.
        return replace(self, reminded_at=now, waited=settings.remind_after)

    def answered(self, reply: str, now: float) -> Self:
        if self.state in FINAL:
            return self
        ask = self.seen(now)._become(State.ANSWERED, now)
        return replace(ask, reply=reply, answered_at=now, waited=0, reason="", cannot_tell=False)

    def ended(self, now: float) -> Self:
        already_settled = self.state in (State.UNREACHABLE, State.UNANSWERED)
        return self if already_settled else self._become(State.ENDED, now)

    def heard(self, progress: Progress, now: float) -> Self:
        """Take in what the tool's records say."""
        stage = progress.stage
        ask = replace(self, trail=dict(progress.trail))
        if stage is Stage.ABSENT or self.state in FINAL:
            return ask
        read_already = self.seen_at is not None and stage in (Stage.WAITING, Stage.LOST)
        ask = replace(
            ask.sent(now),
            reason="" if read_already else progress.reason,
            replying=stage is Stage.ANSWERING,
            cannot_tell=stage is Stage.CANNOT_TELL,
        )
        match stage:
            case Stage.SEEN:
                return ask.seen(now)
            case Stage.ANSWERING:
                return ask.seen(now)._become(State.ANSWERING, now)
            case Stage.ANSWERED:
                return ask.answered(progress.reply, now)
            case Stage.DECLINED:
                return ask._become(State.DECLINED, now)
        return ask

    def after(self, seconds: float, now: float, settings: AskSettings) -> Self:
        """Let watched time pass. While Kairos cannot tell, no timer may claim that it can."""
        if self.cannot_tell or not self._has_a_timer:
            return self
        ask = replace(self, waited=self.waited + seconds)
        if self.state in (State.PENDING, State.SENT) and ask.waited >= settings.not_reached_after:
            return ask._become(State.NOT_REACHED, now)
        reminder_had_its_turn = self.waited >= settings.remind_after
        overdue = ask.waited >= settings.remind_after + settings.unanswered_after
        if self.state in READ and reminder_had_its_turn and overdue:
            return ask._become(State.UNANSWERED, now)
        return ask

    def _become(self, state: State, now: float) -> Self:
        return replace(self, state=state, changed_at=now) if state.follows(self.state) else self
