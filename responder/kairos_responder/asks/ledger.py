"""The open asks: every change to one goes through here, under one lock."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace

from kairos_core.sessions import Session
from kairos_core.units import MINUTE
from kairos_responder.asks.ask import Ask
from kairos_responder.asks.courier import Courier, ToolMessengers
from kairos_responder.asks.follow_up import follow_up
from kairos_responder.asks.reports import AskReport, report
from kairos_responder.asks.states import State
from kairos_responder.asks.store import AskStore
from kairos_responder.context import Context

log = logging.getLogger(__name__)

# A longer silence between two looks is a gap, in which timers do not run.
LONGEST_WATCHED_STEP = 2 * MINUTE


class Ledger:
    def __init__(
        self, context: Context, messengers: ToolMessengers, state_changed: Callable[[], None]
    ) -> None:
        self._context = context
        self._state_changed = state_changed
        self._looked_at: dict[str, float] = {}
        self.store = AskStore(context.database)
        self.courier = Courier(context, self.store, messengers)
        # Held while an ask is read, changed and saved.
        self.lock = threading.RLock()

    def open(self, ask: Ask) -> Ask:
        if self._context.observe:
            log.warning("would ask %s:", ask.session.name)
            for line in ask.text.splitlines():
                log.warning("    %s", line)
            ask = replace(ask, state=State.OBSERVED)
        with self.lock:
            return self._look_at(self.save(ask, None), self.live_sessions())

    def look_at_all(self) -> list[Ask]:
        with self.lock:
            asks = self.store.open()
            sessions = self.live_sessions() if asks else []
            return [self._look_at(ask, sessions) for ask in asks]

    def mark_gap(self) -> None:
        self._looked_at.clear()

    def save(self, ask: Ask, before: Ask | None) -> Ask:
        """The new state and the alert's sentence about it commit together."""
        if ask == before:
            return ask
        with self._context.database.transaction():
            self.store.save(ask)
            if ask.episode is not None:
                told = self.report(ask)
                self.note(ask.episode, ask.session, f"{told.sentence} {told.recovery}".strip())
        if before is None or ask.state is not before.state:
            log.info("ask %s to %s: %s %s", ask.code, ask.session.id, ask.state, ask.reason)
            self._state_changed()
        return ask

    def note(self, episode_id: int, session: Session, sentence: str) -> None:
        if (episode := self._context.episodes.get(episode_id)) is None:
            return
        author = "ask"
        # A machine's alert may have asked several sessions.
        if "session" not in episode.alert.labels:
            author, sentence = f"ask {session.id}", f"{session.name}: {sentence}"
        if episode.notes.get(author) != sentence:
            self._context.episodes.note(episode_id, author, sentence)

    def report(self, ask: Ask) -> AskReport:
        return report(ask, self._context.settings().quiet_hours.zone, self._context.clock.now())

    def live_sessions(self) -> list[Session]:
        return [s for s in self._context.exporter.sessions() if s.ended_at is None and not s.shared]

    def _look_at(self, before: Ask, sessions: list[Session]) -> Ask:
        session = next((s for s in sessions if s.id == before.session.id), None)
        snapshot = self._context.exporter.snapshot()
        awake = self._context.clock.awake()
        elapsed = awake - self._looked_at.pop(before.code, awake)
        elapsed = elapsed if elapsed <= LONGEST_WATCHED_STEP else 0
        try:
            ask = follow_up(before, session, elapsed, snapshot, self.courier, self._context)
        except Exception:
            # One tool's trouble must not hold up the asks to the others.
            log.exception("ask %s could not be moved on", before.code)
            return before
        if ask.closed_at is None:
            self._looked_at[ask.code] = awake
        return self.save(ask, before)
