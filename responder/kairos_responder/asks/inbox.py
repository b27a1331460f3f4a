"""`kairos inbox` and `kairos reply`: how any agent reads its asks and answers them."""

from dataclasses import dataclass, replace

from kairos_core.agents.messenger import REPLY_LIMIT
from kairos_core.errors import BadInputError, NotFoundError, RefusedError
from kairos_core.sessions import find_session
from kairos_core.text import printable
from kairos_responder.asks.ask import Ask, Route
from kairos_responder.asks.ledger import Ledger
from kairos_responder.asks.reports import AskReport
from kairos_responder.asks.states import FINAL, State
from kairos_responder.asks.text import reminder_text, with_reply_request
from kairos_responder.context import Context


@dataclass(frozen=True)
class Letter:
    code: str
    session: str
    text: str


class Inbox:
    def __init__(self, context: Context, ledger: Ledger) -> None:
        self._context = context
        self._ledger = ledger

    def caller(self, session: str | None, pid: int | None, marker: str | None) -> str | None:
        """The id of the session that a command names, or else runs in.

        The marker comes last, since an agent started inside a `kairos run` inherits that one's.
        """
        # Asked first, since this is what makes a session of a moment ago known.
        owner = self._context.exporter.owner(pid) if pid else None
        sessions = self._context.exporter.sessions()
        if session:
            return find_session(sessions, session).id
        return owner or next((s.id for s in sessions if marker in (s.id, s.name)), None)

    def read(self, session: str | None) -> list[Letter]:
        if session is None:
            raise BadInputError(
                "this command is not part of any session that Kairos watches; start the agent with"
                " `kairos run -- COMMAND`, or name the session with --session"
            )
        ledger, now = self._ledger, self._context.clock.now()
        with ledger.lock:
            ledger.store.note_inbox_reader(session, now)
            waiting = [
                ask for ask in ledger.store.open() if ask.session.id == session and _listed(ask)
            ]
            for ask in waiting:
                ledger.save(replace(ask, route=ask.route or Route.INBOX).seen(now), ask)
        return [Letter(ask.code, session, _text(ask)) for ask in waiting]

    def reply(self, code: str, words: str, session: str | None) -> AskReport:
        ledger, code = self._ledger, code.strip().upper()
        reply = printable(words, REPLY_LIMIT)
        with ledger.lock:
            ask = ledger.store.get(code)
            if ask is None:
                raise NotFoundError(f"no ask has the code {printable(code)!r}; see `kairos asks`")
            if not reply or f"Kairos ask {code}" in reply:
                raise BadInputError("a reply says, in your own words, what you did")
            if session not in (None, ask.session.id):
                raise RefusedError(f"ask {code} went to another session, which alone can answer it")
            if ask.state in FINAL and ask.reply != reply:
                raise RefusedError(f"ask {code} is {ask.state} already")
            return ledger.report(ledger.save(ask.answered(reply, self._context.clock.now()), ask))


def _listed(ask: Ask) -> bool:
    if ask.withdrawn or ask.state in FINAL:
        return False
    # An ask that the tool holds for the user's approval must not be read by a side door.
    by_tool = ask.route is Route.TOOL and ask.seen_at is None
    return not by_tool and (ask.attempted or ask.state is State.UNREACHABLE)


def _text(ask: Ask) -> str:
    text = reminder_text(ask.code, ask.text) if ask.reminded_at else ask.text
    return with_reply_request(ask.code, text, Route.INBOX)
