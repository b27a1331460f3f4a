"""The rules as the daemon runs them: take a sample, judge it, store it, report."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from prometheus_client import Metric

from kairos_core.alerts import Alert, Severity
from kairos_core.clock import Clock
from kairos_core.errors import KairosError, NotFoundError, UnavailableError
from kairos_core.evidence import Command
from kairos_core.features import Check, Feature, Status
from kairos_core.home import Home
from kairos_core.insight import Chart, Explanation, Outlook, Recorded, Standing
from kairos_core.loops import Loop
from kairos_core.parts import AlertSink, Exporter, Inspector
from kairos_core.resources import Resource
from kairos_core.settings.model import CurrentSettings
from kairos_core.snapshot import Snapshot
from kairos_core.text import printable
from kairos_core.units import DAY, HOUR, count_of, format_duration
from kairos_rules import views
from kairos_rules.episode_store import load_episodes, save_episodes
from kairos_rules.evaluator import Evaluator
from kairos_rules.explain import explain
from kairos_rules.history import SessionTrack
from kairos_rules.leases import Leases
from kairos_rules.loader import Loader
from kairos_rules.metrics import session_metrics
from kairos_rules.publisher import Publisher
from kairos_rules.recorder import Recorder
from kairos_rules.reports import own_labels
from kairos_rules.store import Store, history_file

log = logging.getLogger(__name__)

T = TypeVar("T")

_WAIT_FOR_LOADING = 0.2
# Seconds of reading history between two looks for a new sample.
_LOADING_TURN = 0.1


class Rules(Feature):
    def __init__(
        self,
        home: Home,
        settings: CurrentSettings,
        clock: Clock,
        exporter: Exporter,
        inspector: Inspector,
        sink: AlertSink,
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._exporter = exporter
        # The loop is the only writer. It holds this while it changes what requests read.
        self._lock = threading.Lock()
        self._store = Store(history_file(home))
        # Whoever wires it looks after the file, and closes it.
        self.database = self._store.database
        self._evaluator = Evaluator(settings(), commands=self._commands)
        load_episodes(self.database, self._evaluator.episodes)
        self._loader = Loader(self._store, self._evaluator)
        self._recorder = Recorder(self._evaluator)
        self._leases = Leases(self.database, sink, clock)
        self._publisher = Publisher(self._evaluator, self._leases, inspector, self._lock)
        self._begun = self._woken = False
        self._loaded = threading.Event()
        self._fed_at = clock.awake()
        self._pruned_at = 0.0
        self._remembered: dict[str, object] = {}
        # The ended session that was last looked at: a page asks about it many times over.
        self._looked_up: SessionTrack | None = None
        self.loops = [Loop("rules", self.tick)]

    def wake(self) -> None:
        """A new sample is ready."""
        self._woken = True
        self.loops[0].wake()

    def tick(self) -> float:
        began, woken, self._woken = self._clock.awake(), self._woken, False
        settings, evaluator = self._settings(), self._evaluator
        with self._lock:
            self._begin()
            if settings is not evaluator.settings:
                evaluator.use_settings(settings)
                self._remembered.clear()
        refresh = self._take(snapshot) if (snapshot := self._fetch()) else False
        changed = evaluator.episodes.take_changed()
        due = list(
            dict.fromkeys([*changed, *(evaluator.episodes.open.values() if refresh else ())])
        )
        if due:
            save_episodes(self.database, due)
        self._publisher.publish(due)
        self._leases.send()
        with self._lock:
            if self._load_some():
                return 0
            if refresh:
                evaluator.let_go_of_ended(self._clock.now())
        # Whoever woke it will do so again, and the pause only bounds how long it waits for that.
        pause = settings.sample_interval * (2 if woken else 1)
        return pause - (self._clock.awake() - began)

    def standings(self) -> Sequence[Standing]:
        def work_out() -> list[Standing]:
            return [
                views.standing(self._evaluator, track, resource)
                for track in self._evaluator.history.sessions.values()
                if track.sample
                for resource in Resource
            ]

        return self._once_a_step("standings", work_out)

    def recorded(self) -> Sequence[Recorded]:
        return self._read(lambda: views.recorded(self._evaluator.history))

    def chart(self, resource: Resource, span: float, session: str = "", points: int = 120) -> Chart:
        def work_out() -> Chart:
            track = self._track(session) if session else self._evaluator.history.machine
            return views.chart(self._evaluator, track, resource, self._clock.now(), span, points)

        return self._read(work_out)

    def free_space(self, span: float, points: int = 120) -> Mapping[str, Chart]:
        now = self._clock.now()
        return self._read(lambda: views.free_space(self._evaluator, now, span, points))

    def outlooks(self) -> Sequence[Outlook]:
        evaluator, latest = self._evaluator, self._recorder.latest
        rooms = evaluator.history.rooms.values()
        return self._read(
            lambda: [
                views.outlook(evaluator, r) for r in rooms if latest and r.seen_at >= latest.time
            ]
        )

    def explain(self, session: str) -> Sequence[Explanation]:
        evaluator, now = self._evaluator, self._clock.now()
        return self._read(lambda: list(explain(evaluator, self._track(session), now)))

    def collect(self) -> Iterable[Metric]:
        # A scrape does not wait for the history to load.
        if not self._loaded.is_set():
            return ()
        return self._once_a_step("metrics", lambda: session_metrics(self._evaluator))

    def checks(self) -> Iterator[Check]:
        settings = self._settings()
        if not settings.unusual_use.enabled:
            mend = "set `unusual_use.enabled` to true"
            yield Check("rules", "unusual use", Status.WARNING, "switched off", mend)
        if self._down_alert().key in self._leases.held:
            mend = "start it with `kairos exporter`, or restart `kairos up`"
            yield Check("rules", "exporter", Status.PROBLEM, "it gives no new samples", mend)
        if self._leases.error:
            mend = "start it with `kairos responder`; the alerts are kept for it"
            yield Check("rules", "responder", Status.PROBLEM, self._leases.error, mend)
        history = self._evaluator.history
        ends = history.machine.use[Resource.MEMORY].ends[:1]
        age = format_duration(max(0, self._clock.now() - ends[0]) if ends else 0)
        sessions = count_of(len(history.everyone()), "session")
        yield Check("rules", "history", Status.OK, f"{sessions}, going back {age}")

    def close(self) -> None:
        save_episodes(self.database, self._evaluator.episodes.open.values())

    def _begin(self) -> None:
        """Not in the constructor, which would hold up the rest of the daemon."""
        if not self._begun:
            now = self._clock.now()
            self._loader.begin(now)
            self._publisher.adopt(now, keep=self._down_alert().key)
            self._begun = True

    def _load_some(self) -> bool:
        """True while there is more."""
        until = self._clock.awake() + _LOADING_TURN
        while self._loader.advance(self._clock.now()):
            self._remembered.clear()
            if self._clock.awake() >= until:
                return True
        self._loaded.set()
        return False

    def _track(self, session: str) -> SessionTrack:
        history = self._evaluator.history
        if session in history.sessions:
            return history.sessions[session]
        if session not in history.ended:
            raise NotFoundError(f"there is no history for the session {printable(session)!r}")
        if self._looked_up is None or self._looked_up.id != session:
            self._looked_up = self._loader.ended(session, self._clock.now())
        return self._looked_up

    def _fetch(self) -> Snapshot | None:
        """The exporter's sample, if it is a new one."""
        latest = self._recorder.latest
        try:
            snapshot = self._exporter.snapshot()
            cause = "It keeps giving the same sample."
        except KairosError as error:
            snapshot, cause = None, f"{error}."
        if snapshot and (latest is None or snapshot.time != latest.time):
            self._fed_at = self._clock.awake()
            if self._leases.held:
                self._leases.release(self._down_alert().key, self._clock.now())
            return snapshot
        if self._clock.awake() - self._fed_at >= self._settings().history.exporter_down_after:
            self._leases.hold(self._down_alert(cause))
        return None

    def _take(self, snapshot: Snapshot) -> bool:
        """True when a step is done."""
        evaluator, now, latest = self._evaluator, snapshot.time, self._recorder.latest
        with self._lock:
            if latest and now < latest.time:
                log.warning("the clock was set back; use recorded after the new time is left out")
                evaluator.rewind(now)
            stepped = self._recorder.take(snapshot)
            if not evaluator.settings.unusual_use.enabled:
                reason = "Detection was switched off."
                evaluator.end_where(lambda episode: bool(episode.subject.session), now, reason)
            known = {sample.session for sample in latest.sessions} if latest else None
            if news := stepped or known != {sample.session for sample in snapshot.sessions}:
                self._remembered.clear()
                self._looked_up = None
        if news and any(mount.role == "session" for mount in snapshot.mounts):
            with suppress(KairosError):
                self._recorder.take_folders(self._exporter.sessions())
        if not 0 <= now - self._pruned_at < HOUR:
            self._store.forget_before(now - evaluator.settings.history.keep_for)
            if now // DAY != self._pruned_at // DAY:
                self._store.forget_unused_names()
            self._pruned_at = now
        if stepped:
            self._store.save_steps(stepped)
        return bool(stepped)

    def _down_alert(self, cause: str = "") -> Alert:
        labels = own_labels("ExporterDown", self._settings().host) | {"severity": Severity.HIGH}
        annotations = {
            "summary": "Kairos cannot measure this machine",
            "description": f"The exporter gives no new samples, so nothing is watched. {cause}",
            "advice": "Run `kairos doctor`.",
        }
        return Alert(labels, self._clock.now(), annotations)

    def _commands(self, session: str) -> Sequence[Command]:
        """Only of a session that holds enough to have jumped: apart, each call is a request."""
        sample = self._evaluator.history.sessions[session].sample
        if not sample or (sample.memory_bytes or 0) < self._settings().unusual_use.memory_jump:
            return ()
        try:
            return self._exporter.commands(session)
        except KairosError:
            return ()

    def _read(self, work_out: Callable[[], T]) -> T:
        if not self._loaded.wait(_WAIT_FOR_LOADING):
            raise UnavailableError("the history is still loading; try again in a moment")
        with self._lock:
            return work_out()

    def _once_a_step(self, name: str, work_out: Callable[[], T]) -> T:
        def recall() -> T:
            if name not in self._remembered:
                self._remembered[name] = work_out()
            return self._remembered[name]  # type: ignore[return-value]

        return self._read(recall)
