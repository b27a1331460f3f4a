"""Keeps the alerts at the responder in step with the episodes, and finds their evidence."""

import json
import logging
import threading
from dataclasses import replace

from kairos_core.alerts import Alert
from kairos_core.errors import NotFoundError, UnavailableError
from kairos_core.evidence import Evidence
from kairos_core.parts import Inspector
from kairos_core.resources import Resource
from kairos_core.wire import from_json
from kairos_rules.episodes import Episode, Subject
from kairos_rules.evaluator import Evaluator
from kairos_rules.history import MEMORY
from kairos_rules.leases import Leases
from kairos_rules.reports import alert_for

log = logging.getLogger(__name__)

# Looking takes up to a second, in which no runaway is judged.
_LOOKS_PER_SAMPLE = 2
_MOVED = {"unrecovered": "It goes on under other labels."}


class Publisher:
    def __init__(
        self, evaluator: Evaluator, leases: Leases, inspector: Inspector, lock: threading.Lock
    ) -> None:
        self._evaluator = evaluator
        self._leases = leases
        self._inspector = inspector
        self._lock = lock
        self._evidence: dict[Subject, Evidence] = {}
        # The state of each episode when its evidence was last looked for.
        self._looked: dict[Subject, object] = {}
        self._keys: dict[Subject, str] = {}
        self._waiting: dict[Episode, None] = {}

    def publish(self, episodes: list[Episode]) -> None:
        """Those that need evidence and must wait their turn go out with a later call."""
        self._waiting.update(dict.fromkeys(episodes))
        looks = _LOOKS_PER_SAMPLE
        for episode in sorted(self._waiting, key=lambda e: (e.ended_at is None, -e.severity.rank)):
            subject = episode.subject
            if episode.ended_at is None and self._looked.get(subject) != self._stage(episode):
                if not looks:
                    continue
                looks -= 1
                self._look(episode)
            del self._waiting[episode]
            with self._lock:
                history, host = self._evaluator.history, self._evaluator.settings.host
                alert = alert_for(episode, history, host, self._evidence.get(subject))
            self._hand_over(episode, alert)

    def adopt(self, now: float, keep: str) -> None:
        """After a start: pairs the stored leases with their episodes, and ends those with none."""
        history, host = self._evaluator.history, self._evaluator.settings.host
        for subject, episode in self._evaluator.episodes.open.items():
            self._keys[subject] = key = alert_for(episode, history, host).key
            if (held := self._leases.held.get(key)) and "evidence" in held.annotations:
                found = json.loads(held.annotations["evidence"])
                self._evidence[subject] = from_json(Evidence, found)
                self._looked[subject] = self._stage(episode)
        for key in set(self._leases.held) - {keep, *self._keys.values()}:
            self._leases.release(key, now, _MOVED)

    def _hand_over(self, episode: Episode, alert: Alert) -> None:
        subject = episode.subject
        earlier = self._keys.get(subject, alert.key)
        if episode.ended_at is None:
            if earlier != alert.key:
                self._leases.release(earlier, episode.fired_at, _MOVED)
            if alert.key not in self._leases.held:
                log.info("%s: %s", alert.title, alert.annotations["description"])
            self._keys[subject] = alert.key
            self._leases.hold(alert)
            return
        for kept in (self._keys, self._evidence, self._looked):
            kept.pop(subject, None)
        log.info("%s: %s", alert.title, episode.unrecovered or "back to normal")
        if reason := episode.unrecovered:
            notes = {"unrecovered": reason, "description": reason}
            self._leases.release(earlier, episode.ended_at, notes)
        else:
            self._leases.release(earlier, episode.calm_since or episode.ended_at)

    def _stage(self, episode: Episode) -> object:
        track = self._evaluator.history.sessions.get(episode.subject.session)
        ended = bool(track and track.sample and track.sample.ended)
        blamed = frozenset(episode.blame.sessions)
        return episode.use_began, episode.severity, episode.worse, ended, blamed

    def _look(self, episode: Episode) -> None:
        subject = episode.subject
        mount = "" if subject.place == MEMORY else subject.place
        try:
            evidence = self._inspector.evidence(subject.resource, subject.session, mount)
        except (UnavailableError, NotFoundError) as error:
            log.info("no evidence for %s: %s", subject.alertname, error)
            evidence = Evidence()
        track = self._evaluator.history.sessions.get(subject.session)
        if episode.verdict.rule == "memory_jump" and track:
            peaks = (s for s in track.squeezes if s.memory_bytes == episode.verdict.value)
            commands = next((squeeze.commands for squeeze in peaks), ())
            largest = sorted(commands, key=lambda command: -command.level(Resource.MEMORY))
            evidence = replace(evidence, peak_commands=tuple(largest[:5]))
        with self._lock:
            self._evaluator.take_files(episode, evidence.files)
        self._looked[subject] = self._stage(episode)
        if evidence != Evidence():
            self._evidence[subject] = evidence
