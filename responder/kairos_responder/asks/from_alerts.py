"""Between alerts and asks: which alerts draw an ask, and what each ask does to its alert."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from kairos_core import ask_policy
from kairos_core.ask_policy import Occasion, PastAsk
from kairos_core.errors import BadInputError
from kairos_core.resources import Resource
from kairos_core.sessions import Session, find_session
from kairos_responder.asks.ask import Ask
from kairos_responder.asks.drafts import Drafts
from kairos_responder.asks.ledger import Ledger
from kairos_responder.asks.levels import MEMORY_JUMP, Reason, level_reason, machine_trouble
from kairos_responder.context import Context
from kairos_responder.episodes import Episode

log = logging.getLogger(__name__)


class AlertAsker:
    def __init__(self, context: Context, ledger: Ledger, drafts: Drafts) -> None:
        self._context = context
        self._ledger = ledger
        self._drafts = drafts
        # Why each session is not being asked about each alert, so that it is said only once.
        self._refusals: dict[tuple[int, str], str] = {}

    def local_episodes(self) -> list[Episode]:
        """A session on another host is asked there, even if one here has the same name.

        An outside sender may spell this host in its own way, but a session's id is beyond doubt.
        """
        host, episodes = self._context.settings().host, self._context.episodes
        sessions = self._ledger.live_sessions() if episodes.any_names_a_session() else []
        ids = [session.id for session in sessions]
        return [
            episode
            for episode in episodes.firing_about_sessions(ids + [s.name for s in sessions])
            if episode.alert.labels.get("host", host) == host
            or (not episode.alert.is_own and episode.alert.labels["session"] in ids)
        ]

    def draw_asks(self, episodes: Sequence[Episode]) -> None:
        unusual_use = self._context.settings().unusual_use
        if not (episodes and unusual_use.enabled and unusual_use.ask):
            return
        sessions = self._ledger.live_sessions()
        refusals = {}
        # The most urgent first, since one ask holds back those on other subjects.
        for episode in sorted(episodes, key=lambda episode: -episode.alert.severity.rank):
            for occasion in ask_policy.occasions(episode.alert):
                try:
                    session = find_session(sessions, occasion.session)
                except BadInputError:
                    continue
                if why := self._consider(episode, replace(occasion, session=session.id), session):
                    refusals[episode.id, session.id] = why
        self._refusals = refusals

    def set_levels(self, episodes: Sequence[Episode], asks: Sequence[Ask]) -> None:
        machine = machine_trouble(episode.alert for episode in episodes)
        for episode in episodes:
            latest = {ask.session.id: ask for ask in asks if ask.episode == episode.id}
            asked_before = self._asked_before(episode)
            reason = level_reason(episode.alert, [*latest.values()], machine, asked_before)
            if reason and reason != episode.level_reason:
                self._context.episodes.set_level(episode.id, reason.level, reason)
            elif reason is None and episode.level_reason in tuple(Reason):
                self._context.episodes.set_level(episode.id, None, "")

    def _consider(self, episode: Episode, occasion: Occasion, session: Session) -> str | None:
        """Asks, or returns why not."""
        asks = self._ledger.store.newest(session.id)[::-1]
        past = [
            PastAsk(ask.created_at, ask.occasion)
            for ask in asks
            if ask.occasion and not ask.was_dropped
        ]
        now, settings = self._context.clock.now(), self._context.settings().asks
        decision = ask_policy.decide(occasion, past, now, settings)
        if decision.ask:
            log.info("asking %s about %s: %s", session.id, occasion.subject, decision.reason)
            code = self._ledger.store.new_code()
            self._ledger.open(self._drafts.for_alert(code, session, episode, occasion))
            return None
        if self._refusals.get((episode.id, session.id)) != decision.reason:
            log.info("not asking %s about %s: %s", session.id, occasion.subject, decision.reason)
            if not any(ask.episode == episode.id for ask in asks):
                self._ledger.note(episode.id, session, f"Not asked: {decision.reason}.")
        return decision.reason

    def _asked_before(self, episode: Episode) -> bool:
        labels = episode.alert.labels
        if labels.get("rule") != MEMORY_JUMP or not labels.get("session"):
            return False
        since = episode.alert.starts_at - self._context.settings().asks.repeat_gap
        return any(
            ask.resource is Resource.MEMORY and ask.episode != episode.id and ask.created_at > since
            for ask in self._ledger.store.newest(labels["session"])
            if ask.sent_at
        )
