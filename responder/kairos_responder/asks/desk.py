"""The asks as one feature: its loop, asking by hand, and what the rest of Kairos reads of them."""

from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from kairos_core.errors import BadInputError, RefusedError, UnavailableError
from kairos_core.features import Check, Feature, Status
from kairos_core.insight import Insight
from kairos_core.loops import Loop
from kairos_core.resources import Resource
from kairos_core.sessions import Session, find_session
from kairos_core.units import HOUR
from kairos_responder.asks.ask import Ask
from kairos_responder.asks.courier import ToolMessengers
from kairos_responder.asks.drafts import Drafts
from kairos_responder.asks.from_alerts import AlertAsker
from kairos_responder.asks.inbox import Inbox
from kairos_responder.asks.ledger import Ledger
from kairos_responder.asks.reports import AskReport
from kairos_responder.asks.states import State
from kairos_responder.context import Context

# An ask that has just changed is looked at every second, an old one twice a minute.
QUICKEST_LOOK = 1.0
SLOWEST_LOOK = 30.0
LOOKS_PER_AGE = 20


class AskDesk(Feature):
    def __init__(self, context: Context, messengers: ToolMessengers, insight: Insight) -> None:
        self.loops = [Loop("asks", self.tick)]
        self._messengers = messengers
        self._context = context
        self._ledger = Ledger(context, messengers, self.wake)
        self._store = self._ledger.store
        self._drafts = Drafts(context, insight)
        self._asker = AlertAsker(context, self._ledger, self._drafts)
        self._pruned_at = 0.0
        self.inbox = Inbox(context, self._ledger)
        context.episodes.subscribe(self.wake)

    def wake(self) -> None:
        self.loops[0].wake()

    def tick(self) -> float:
        try:
            self._prune()
            episodes = self._asker.local_episodes()
            self._asker.draw_asks(episodes)
            asks = self._ledger.look_at_all()
        except UnavailableError:
            # With the exporter away nothing is known, not even which sessions live.
            self._ledger.mark_gap()
            return self._context.settings().sample_interval
        self._asker.set_levels(episodes, asks)
        now = self._context.clock.now()
        ages = [now - ask.touched_at for ask in asks if ask.closed_at is None]
        # A session that an outside alert names may yet appear.
        if not (ages or episodes or self._context.episodes.any_names_a_session()):
            return HOUR
        return min([SLOWEST_LOOK, *(max(QUICKEST_LOOK, age / LOOKS_PER_AGE) for age in ages)])

    def ask(self, wanted: str, resource: Resource | None = None) -> AskReport:
        draft = self._drafts.by_hand(self._store.new_code(), self._askable(wanted), resource)
        return self._ledger.report(self._ledger.open(draft))

    def tell(self, session: str, news: str) -> None:
        """Give a session news, in fixed words and quoted names. It is followed like an ask."""
        with suppress(BadInputError, RefusedError):
            self._ledger.open(
                self._drafts.notice(self._store.new_code(), self._askable(session), news)
            )

    def reports(
        self, session: str | None = None, limit: int = -1, offset: int = 0
    ) -> list[AskReport]:
        """Newest first."""
        return [self._ledger.report(ask) for ask in self._store.newest(session, limit, offset)]

    def current(self) -> list[AskReport]:
        """What Today shows, newest first: asks whose alert fires, and those settled of late."""
        since = self._context.clock.now() - self._context.settings().asks.show_for
        asks = self._store.unclosed_since(since)
        return [self._ledger.report(a) for a in asks if a.touched_at > since or self._fires(a)]

    def states_by_alert(self) -> dict[int, str]:
        """The state of each current alert's latest ask."""
        return {ask.alert: ask.state.value for ask in reversed(self.current()) if ask.alert}

    def checks(self) -> Iterator[Check]:
        with suppress(UnavailableError):
            for session in self._ledger.live_sessions():
                _, reach = self._ledger.courier.find_route(session)
                status = Status.OK if reach.reachable else Status.WARNING
                verdict = "can be asked" if reach.reachable else "cannot be asked"
                finding = f"{verdict}: {reach.finding}"
                yield Check("sessions", session.name, status, finding, reach.mend)
        for ask in self._store.open():
            if ask.cannot_tell:
                finding = f"cannot tell what became of ask {ask.code}: {ask.reason}"
                mend = "see docs/agents.md for the versions that were tested"
                yield Check("sessions", ask.session.name, Status.WARNING, finding, mend)

    def collect(self) -> Iterator[Metric]:
        counts = self._store.count_by_state()
        stored = GaugeMetricFamily("kairos_asks", "Stored asks, by state.", labels=["state"])
        for state in State:
            stored.add_metric([state], counts.get(state, 0))
        latest = GaugeMetricFamily(
            "kairos_session_last_ask_timestamp_seconds",
            "When a live session was last asked.",
            labels=["session", "name"],
        )
        if asked := self._store.last_asked():
            with suppress(UnavailableError):
                for session in (s for s in self._ledger.live_sessions() if s.id in asked):
                    latest.add_metric([session.id, session.name], asked[session.id])
        yield from (stored, latest)

    def close(self) -> None:
        self._messengers.close()

    def _fires(self, ask: Ask) -> bool:
        episode = None if ask.episode is None else self._context.episodes.get(ask.episode)
        return episode is not None and episode.ended_at is None

    def _prune(self) -> None:
        now = self._context.clock.now()
        if abs(now - self._pruned_at) >= HOUR:
            live = [session.id for session in self._ledger.live_sessions()]
            self._store.prune(now - self._context.settings().asks.keep_for, live)
            self._pruned_at = now

    def _askable(self, wanted: str) -> Session:
        session = find_session(self._context.exporter.sessions(), wanted)
        if session.shared:
            raise RefusedError(f"{session.name} is a tool's shared daemon; ask one of its sessions")
        if session.ended_at is not None:
            raise RefusedError(f"{session.name} has ended; `kairos leftovers` lists what it left")
        return session
