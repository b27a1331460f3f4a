"""Carrying one ask to its session and its reply back, so that a crash never sends it twice."""

from dataclasses import replace
from typing import Protocol

from kairos_core.agents.messenger import Messenger, NotNowError, Reach, Stage
from kairos_core.sessions import Session
from kairos_responder.asks.ask import Ask, Route
from kairos_responder.asks.other_tools import CommandMessenger, InboxMessenger
from kairos_responder.asks.states import UNREAD
from kairos_responder.asks.store import AskStore
from kairos_responder.asks.text import reminder_text, with_reply_request
from kairos_responder.context import Context

NO_ROUTE = Reach(
    False,
    "its tool takes no messages",
    "have the agent run `kairos inbox` now and then, or give the tool a `deliver` command under"
    " `sessions.tools`",
)


class ToolMessengers(Protocol):
    def for_session(self, session: Session) -> Messenger | None: ...

    def close(self) -> None: ...


class Courier:
    def __init__(self, context: Context, store: AskStore, messengers: ToolMessengers) -> None:
        self._context = context
        self._store = store
        self._messengers = messengers

    def find_route(self, session: Session) -> tuple[Route | None, Reach]:
        why_not = NO_ROUTE
        for route in Route:
            if messenger := self._messenger(route, session):
                reach = messenger.reach(session)
                if reach.reachable:
                    return route, reach
                why_not = reach
        return None, why_not

    def deliver(self, ask: Ask) -> Ask:
        now = self._context.clock.now()
        route, reach = self.find_route(ask.session)
        if (messenger := self._messenger(route, ask.session)) is None:
            return ask.unreachable("; ".join(filter(None, (reach.finding, reach.mend))), now)
        try:
            trail = dict(messenger.prepare(ask.session, ask.code))
            attempt = replace(ask, route=route, trail=trail, attempted=True)
            return self._send(messenger, attempt, ask.text).sent(now)
        except NotNowError as error:
            return self._store.save(replace(ask, attempted=False, reason=str(error)))

    def remind(self, ask: Ask) -> Ask:
        if (messenger := self._messenger(ask.route, ask.session)) is None:
            return ask
        attempt = ask.reminded(self._context.clock.now(), self._context.settings().asks)
        try:
            return self._send(messenger, attempt, reminder_text(ask.code, ask.text))
        except NotNowError as error:
            return self._store.save(replace(ask, reason=f"the reminder waits: {error}"))

    def follow(self, ask: Ask) -> Ask:
        if (messenger := self._messenger(ask.route, ask.session)) is None:
            return ask
        progress = messenger.follow(ask.session, ask.code, ask.trail)
        if progress.stage is Stage.ABSENT and ask.sent_at is None:
            return replace(ask, attempted=False)
        return ask.heard(progress, self._context.clock.now())

    def withdraw(self, ask: Ask) -> Ask:
        unread = ask.state in UNREAD or ask.reminded_at is not None
        if ask.awaits_reply and unread and (messenger := self._messenger(ask.route, ask.session)):
            messenger.withdraw(ask.session, ask.code, ask.trail)
        return replace(ask, withdrawn=True)

    def _send(self, messenger: Messenger, attempt: Ask, text: str) -> Ask:
        self._store.save(attempt)
        message = with_reply_request(attempt.code, text, attempt.route)
        trail = messenger.send(attempt.session, attempt.code, message, attempt.trail)
        return replace(attempt, trail=dict(trail))

    def _messenger(self, route: Route | None, session: Session) -> Messenger | None:
        if route is Route.TOOL:
            return self._messengers.for_session(session)
        if route is Route.COMMAND:
            tools = self._context.settings().sessions.tools
            commands = (t.deliver for t in tools if t.name == session.tool and t.deliver)
            return next(map(CommandMessenger, commands), None)
        if route is Route.INBOX and self._store.reads_inbox(session.id):
            return InboxMessenger()
        return None
