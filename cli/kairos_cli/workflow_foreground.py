"""The runs while the daemon is stopped: the command does the steps itself.

It works on the daemon's own records and takes the same locks, so either can take over from the
other.
"""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

from kairos_cli.workflow_runs import Run
from kairos_core.clock import Clock
from kairos_core.home import Home
from kairos_core.remote.exporter import RemoteExporter
from kairos_core.remote.inspector import RemoteInspector
from kairos_core.running import find_running
from kairos_core.settings.store import SettingsStore
from kairos_core.wire import to_json
from kairos_responder.context import Context
from kairos_responder.episodes import Episodes
from kairos_responder.notify.service import Notifier
from kairos_responder.schema import open_state
from kairos_responder.workflows import runs
from kairos_responder.workflows.advancing import advance, is_cut_off
from kairos_responder.workflows.control import Control
from kairos_responder.workflows.library import Library
from kairos_responder.workflows.store import Due, RunStore


class ForegroundRuns:
    def __init__(self, home: Home) -> None:
        home.create()
        clock, database = Clock(), open_state(home.state / "responder.db")
        self._context = Context(
            home,
            SettingsStore(home),
            clock,
            database,
            Episodes(database, clock),
            RemoteExporter(home),
            RemoteInspector(home),
        )
        self._store = RunStore(database, clock)
        self._control = Control(self._context, Library(home, self._context.settings))
        self._pool = ThreadPoolExecutor(1)
        self._advancing: Future[bool] | None = None

    def latest(self, workflow: str | None, limit: int) -> list[Run]:
        return [self._shown(run) for run in self._store.list(workflow, limit=limit)]

    def show(self, run: int) -> Run:
        return self._shown(self._store.detail(run))

    def start(self, workflow: str, alert: Mapping[str, str]) -> Run:
        settings = self._context.settings().workflows
        self._store.prune(settings.keep_for, settings.keep_runs)
        return self._shown(self._control.start(workflow, alert))

    def resume(self, run: int) -> Run:
        return self._shown(self._control.resume(run))

    def cancel(self, run: int) -> Run:
        return self._shown(self._control.cancel(run))

    def tend(self, run: Run) -> None:
        if self._advancing and (self._advancing.done() or run["ended_at"]):
            self._advancing.result()
            self._advancing = None
        due = Due(run["id"], run["workflow"])
        if self._advancing is None and due in self._store.due():
            stopping = threading.Event()
            self._advancing = self._pool.submit(
                advance, self._context, self._notifier, due, stopping
            )
        if not find_running(self._context.home):
            self._notifier.deliver_due()

    @cached_property
    def _notifier(self) -> Notifier:
        return Notifier(self._context)

    def _shown(self, run: runs.Run) -> Run:
        if is_cut_off(self._context, run.id):
            reason = "a step was cut off when Kairos stopped"
            run = replace(run, state=runs.RunState.INTERRUPTED, reason=reason)
        return Run(to_json(run))
