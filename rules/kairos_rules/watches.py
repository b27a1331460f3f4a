"""Judging the watchers' readings: each condition is firing, clear or unknown."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field

from kairos_core.alerts import Alert, Severity
from kairos_core.clock import Clock
from kairos_core.database import Database
from kairos_core.errors import UnavailableError
from kairos_core.expressions import ExpressionError
from kairos_core.features import Feature
from kairos_core.home import Home
from kairos_core.loops import Loop
from kairos_core.parts import AlertSink
from kairos_core.readings import Finding, Reading, WatchSource
from kairos_core.settings.model import CurrentSettings
from kairos_core.settings.watches import with_jobs_watch
from kairos_core.settings.watches.base import Watch
from kairos_core.text import printable
from kairos_rules import leases
from kairos_rules.reports import own_labels

log = logging.getLogger(__name__)

WATCHER_FAILED = "watcher_failed"
# Fifty repositories report within a moment of each other, and are judged together.
SHORTEST_PAUSE = 0.5
RETRY_SECONDS = 5


@dataclass
class Verdict:
    firing: list[Alert] = field(default_factory=list)
    # The keys of alerts that stay as they are.
    unknown: set[str] = field(default_factory=set)
    # Every alert that has these labels stays as it is: its watcher cannot see.
    blind: list[Mapping[str, str]] = field(default_factory=list)

    def leaves_open(self, alert: Alert) -> bool:
        return alert.key in self.unknown or any(
            labels.items() <= alert.labels.items() for labels in self.blind
        )


class WatchRules(Feature):
    """`wake` it when there are new readings; where nothing can, give a shorter `poll`."""

    def __init__(
        self,
        home: Home,
        settings: CurrentSettings,
        clock: Clock,
        source: WatchSource,
        sink: AlertSink,
        poll: float = leases.RENEW_SECONDS,
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._source = source
        self._sink = sink
        self._poll = poll
        self._path = home.state / "watch-alerts.db"
        self._database: Database | None = None
        self._leases: leases.Leases | None = None
        self._judged_at = float("-inf")
        self.loops = (Loop("watch-rules", self._tick),)

    def wake(self) -> None:
        self.loops[0].wake()

    def judge(self) -> None:
        verdict, now = self._verdict(), self._clock.now()
        if self._leases is None:
            # Whoever has no watches pays for no database.
            if not verdict.firing and not self._path.exists():
                return
            self._database = Database(self._path, [leases.SCHEMA])
            self._leases = leases.Leases(self._database, self._sink, self._clock)
        ending = dict(self._leases.held)
        for alert in verdict.firing:
            if ending.pop(alert.key, None) is None:
                log.info("watch alert begins: %s", alert.title)
            self._leases.hold(alert)
        for key, alert in ending.items():
            if not verdict.leaves_open(alert):
                log.info("watch alert ends: %s", alert.title)
                self._leases.release(key, now)
        self._leases.send()
        if self._database and self._database.failure:
            self._database.maintain()

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _tick(self) -> float:
        if (early := self._judged_at + SHORTEST_PAUSE - self._clock.awake()) > 0:
            return early
        self._judged_at = self._clock.awake()
        self.judge()
        return min(self._poll, RETRY_SECONDS) if self._leases and self._leases.error else self._poll

    def _verdict(self) -> Verdict:
        try:
            readings = self._source.readings()
        except UnavailableError:
            return Verdict(blind=[{}])
        settings, verdict = self._settings(), Verdict()
        watches = {watch.id: watch for watch in with_jobs_watch(settings.watches)}
        for reading in readings:
            if watch := watches.get(reading.watch):
                _Judge(watch, reading, settings.host, self._clock.now()).add_to(verdict)
        return verdict


@dataclass(frozen=True)
class _Judge:
    watch: Watch
    reading: Reading
    host: str
    now: float

    def add_to(self, verdict: Verdict) -> None:
        reading, failure = self.reading, self.reading.failure
        holding: dict[str, str] = {}
        for condition in self.watch.conditions if reading.values else ():
            finding = reading.findings.get(condition.alert)
            try:
                holds = condition.holds(reading.values)
            except ExpressionError as error:
                holds, failure = None, f"alert_on: {error}"
            if holds and finding and not finding.premature:
                holding.setdefault(condition.alert, condition.expression.text)
            elif holds is not False:
                verdict.unknown.add(Alert(self._labels(condition.alert), self.now).key)
        for kind, text in holding.items():
            finding = reading.findings[kind]
            severity = self.watch.severity or finding.severity or self.watch.SEVERITIES[kind]
            verdict.firing.append(self._alert(kind, finding, severity, condition=text))
        if reading.time is None or (failure and not reading.values):
            verdict.blind.append({"watch": self.watch.id, **reading.about})
        if failure and reading.failure_may_pass and reading.failures < self.watch.tries:
            verdict.unknown.add(Alert(self._labels(WATCHER_FAILED), self.now).key)
        elif failure:
            verdict.firing.append(self._failure_alert(failure))

    def _failure_alert(self, failure: str) -> Alert:
        # A laptop without a network is worth a glance. Nor does a watch matter more when broken.
        usual = Severity.MEDIUM if self.reading.failure_may_pass else Severity.HIGH
        severity = min(usual, self.watch.severity or usual, key=lambda level: level.rank)
        finding = Finding(f"Watch {self.watch.id} cannot run", failure, fields={"error": failure})
        return self._alert(WATCHER_FAILED, finding, severity)

    def _alert(self, kind: str, finding: Finding, severity: Severity, **more: str) -> Alert:
        cool_down = self.watch.cool_down
        words = {
            "summary": printable(finding.title),
            "description": finding.description,
            "advice": finding.advice,
            "cool_down": "" if cool_down is None else f"{cool_down:.0f}",
            **finding.fields,
            **more,
        }
        annotations = {name: printable(text, 1000) for name, text in words.items() if text}
        return Alert(self._labels(kind) | {"severity": severity.value}, self.now, annotations)

    def _labels(self, kind: str) -> dict[str, str]:
        own = own_labels(kind.title().replace("_", ""), self.host)
        return own | {"watch": self.watch.id, **self.reading.about}
