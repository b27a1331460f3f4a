"""The one place where the parts meet: by calls when they share a process, else over HTTP."""

from collections.abc import Callable
from typing import TypeVar

from flask import Blueprint

from kairos_cli.daemon.launch import Launch
from kairos_cli.daemon.reloading import Reloading
from kairos_core.agents.messengers import Messengers
from kairos_core.clock import Clock
from kairos_core.database import Database
from kairos_core.database_upkeep import DatabaseUpkeep
from kairos_core.features import Feature
from kairos_core.insight import Insight
from kairos_core.parts import AlertSink, Exporter, Inspector
from kairos_core.readings import WatchSource
from kairos_core.remote.alerts import RemoteSink
from kairos_core.remote.exporter import RemoteExporter
from kairos_core.remote.inspector import RemoteInspector
from kairos_core.remote.rules import RemoteRules
from kairos_core.remote.watchers import RemoteWatchers
from kairos_core.settings.store import SettingsStore
from kairos_exporter.inspection.inspector import LocalInspector
from kairos_exporter.inspection.routes import inspection_routes
from kairos_exporter.routes import exporter_routes
from kairos_exporter.sampler import Sampler
from kairos_exporter.watchers import Watchers, watcher_routes
from kairos_responder.api.history import history_routes
from kairos_responder.api.roster import Roster
from kairos_responder.api.sessions import session_routes
from kairos_responder.api.settings import settings_routes
from kairos_responder.api.sign_in import sign_in_routes
from kairos_responder.asks.desk import AskDesk
from kairos_responder.asks.routes import ask_routes
from kairos_responder.brake.feature import Brake
from kairos_responder.context import Context
from kairos_responder.episodes import Episodes
from kairos_responder.forwarder import Forwarder
from kairos_responder.intake.leases import Leases
from kairos_responder.intake.routes import intake_routes
from kairos_responder.job_patterns import pattern_advice
from kairos_responder.leftovers import LeftoverGlance, leftover_routes
from kairos_responder.notify.heartbeat import Heartbeat
from kairos_responder.notify.routes import alert_routes, notify_routes
from kairos_responder.notify.service import Notifier
from kairos_responder.pages.routes import page_routes
from kairos_responder.pages.sources import Sources
from kairos_responder.pings import ping_routes
from kairos_responder.schema import open_state
from kairos_responder.triage import Triage
from kairos_responder.watches import watch_routes
from kairos_responder.workflows.routes import run_routes
from kairos_responder.workflows.service import Workflows
from kairos_rules.routes import rules_routes
from kairos_rules.service import Rules
from kairos_rules.watches import WatchRules

F = TypeVar("F", bound=Feature)

# With the exporter in another process, nothing can wake the rules for a new reading.
WATCH_POLL_SECONDS = 3


class Wiring:
    """Each part is taken to be elsewhere, until it is built here."""

    def __init__(self, launch: Launch, settings: SettingsStore) -> None:
        self.features: list[Feature] = []
        self.routes: list[Blueprint] = []
        self._home = home = launch.home
        self._settings = settings
        self._clock = Clock()
        self._databases: list[Database] = []
        self._on_sample: Callable[[Callable[[], None]], None] | None = None
        self._on_reading: Callable[[Callable[[], None]], None] | None = None
        self.exporter: Exporter = RemoteExporter(home)
        self._inspector: Inspector = RemoteInspector(home)
        self._readings: WatchSource = RemoteWatchers(home)
        self._insight: Insight = RemoteRules(home)
        self._sink: AlertSink = RemoteSink(home)

        # The rules need the responder's store, and the rest of the responder needs the rules.
        # An observer keeps it in memory, or it would mark as told and asked what never was.
        path = None if launch.observe else home.state / "responder.db"
        state = open_state(path) if "responder" in launch.parts else None
        episodes = Episodes(state, self._clock) if state else None
        self._sink = episodes or self._sink
        if "exporter" in launch.parts:
            self._build_exporter()
        if "rules" in launch.parts:
            self._build_rules()
        if state and episodes:
            self._databases.append(state)
            machine = (self.exporter, self._inspector)
            self._build_responder(
                Context(home, settings, self._clock, state, episodes, *machine, launch.observe)
            )
        self._add(Reloading(settings, self._clock, episodes))
        # First, because features close last to first, and this one closes the databases.
        self.features.insert(0, DatabaseUpkeep(self._databases))

    def _build_exporter(self) -> None:
        basics = (self._home, self._settings, self._clock)
        self.exporter = sampler = self._add(Sampler(*basics))
        self._inspector = LocalInspector(sampler, self._settings)
        self._readings = watchers = self._add(Watchers(*basics, sampler))
        self._settings.subscribe(watchers.wake)
        self._on_sample, self._on_reading = sampler.subscribe, watchers.subscribe
        self.routes += [
            exporter_routes(sampler),
            inspection_routes(self._inspector),
            watcher_routes(watchers),
        ]

    def _build_rules(self) -> None:
        basics = (self._home, self._settings, self._clock)
        self._insight = rules = self._add(
            Rules(*basics, self.exporter, self._inspector, self._sink)
        )
        self._databases.append(rules.database)
        if self._on_sample and self._on_reading:
            self._on_sample(rules.wake)
            self._on_reading(self._add(WatchRules(*basics, self._readings, self._sink)).wake)
        else:
            self._add(WatchRules(*basics, self._readings, self._sink, WATCH_POLL_SECONDS))
        self.routes.append(rules_routes(rules))

    def _build_responder(self, context: Context) -> None:
        settings, clock = self._settings, self._clock
        notifier = self._add(
            Notifier(context, lambda: pattern_advice(self._readings, settings(), clock.now()))
        )
        desk = self._add(AskDesk(context, Messengers(self._home), self._insight))
        workflows = self._add(Workflows(context, notifier))
        forwarder = self._add(Forwarder(context, desk.states_by_alert))
        heartbeat = self._add(Heartbeat(context, self.features))
        self._add(Leases(context))
        self._add(Triage(context, notifier.hold_for))
        self._add(Brake(context, notifier, desk.tell))
        self._add(LeftoverGlance(context, context.episodes))
        for sleeper in (notifier, desk, workflows, forwarder, heartbeat):
            settings.subscribe(sleeper.wake)
        roster = Roster(context, desk, self._insight)
        self.routes += [
            intake_routes(context),
            ping_routes(self._home, clock),
            session_routes(roster),
            history_routes(roster, self._insight),
            alert_routes(context),
            notify_routes(notifier),
            ask_routes(desk),
            watch_routes(context, self._readings),
            run_routes(workflows),
            leftover_routes(context),
            settings_routes(settings, notifier, clock),
            sign_in_routes(clock),
            page_routes(Sources(context, settings, roster, desk, self._insight, self._readings)),
        ]

    def _add(self, feature: F) -> F:
        self.features.append(feature)
        return feature
