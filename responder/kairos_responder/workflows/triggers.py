"""Starting runs: one for each alert that a workflow chooses, and those that a schedule asks for."""

import json
import logging
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from kairos_core.alerts import Alert
from kairos_core.errors import UnavailableError
from kairos_core.schedules import Schedule
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.workflows.library import Shelf
from kairos_responder.workflows.runs import TASK_SESSION, Trigger
from kairos_responder.workflows.store import RunStore

if TYPE_CHECKING:
    from kairos_responder.workflows.definition import Workflow

log = logging.getLogger(__name__)


def alert_fields(episode: Episode) -> dict[str, str]:
    alert = episode.alert
    return {**alert.annotations, **alert.labels, "title": alert.title, "severity": episode.severity}


def is_about_a_task(context: Context, alert: Alert) -> bool:
    """Whether Kairos's own agents caused it. Setting another to work on that could never end."""
    # The name still tells when the session has ended, and the exporter lists it no more.
    if "session" in alert.labels and alert.labels.get("name", "").startswith(TASK_SESSION):
        return True
    behind = {alert.labels["session"]} if "session" in alert.labels else set()
    with suppress(ValueError, TypeError, RecursionError):
        behind |= set(json.loads(alert.annotations.get("blamed", "{}")))
    with suppress(UnavailableError):
        if behind:
            return behind <= {s.id for s in context.exporter.sessions() if s.workflow_run}
    return False


class Triggers:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._store = RunStore(context.database, context.clock)
        self._shelf: Shelf | None = None
        self._on_alert: list[Workflow] = []
        self._revision = 0
        self._next_times: dict[tuple[str, Schedule], float] = {}
        # An alert is looked at again with each change, and what was said of it need not be.
        self._log_once = lru_cache(1000)(log.log)

    def fire(self, shelf: Shelf) -> float:
        """Returns when a schedule is next due."""
        if shelf is not self._shelf:
            self._take(shelf)
        while self._on_alert and (changed := self._context.episodes.changed_since(self._revision)):
            for episode in changed:
                self._consider(episode)
            self._revision = changed[-1].revision
        for (name, schedule), due in self._next_times.items():
            if due <= self._context.clock.now():
                self._on_schedule(shelf.workflows[name])
                self._next_times[name, schedule] = self._next_time(schedule)
        return min(self._next_times.values(), default=math.inf)

    def _take(self, shelf: Shelf) -> None:
        triggers = {name: found.definition.trigger for name, found in shelf.workflows.items()}
        self._on_alert = [shelf.workflows[n] for n, t in triggers.items() if t == "kairos_alert"]
        self._next_times = {
            (name, trigger): self._next_times.get((name, trigger)) or self._next_time(trigger)
            for name, trigger in triggers.items()
            if isinstance(trigger, Schedule)
        }
        # The saved runs say which alerts have had theirs. So after a start or an edit, every
        # alert that fires is looked at again, and none is missed or served twice.
        ((self._revision,),) = self._context.database.query(
            "SELECT coalesce((SELECT min(revision) - 1 FROM episodes WHERE ended_at IS NULL),"
            " (SELECT max(revision) FROM episodes), 0)"
        )
        self._shelf = shelf

    def _next_time(self, schedule: Schedule) -> float:
        zone = self._context.settings().quiet_hours.zone
        return schedule.next_after(self._context.clock.now(), zone)

    def _consider(self, episode: Episode) -> None:
        if episode.ended_at is not None:
            return
        fields, served = alert_fields(episode), self._store.started_by(episode.id)
        for workflow in self._on_alert:
            if workflow.name in served or not workflow.chooses(fields):
                continue
            if reason := self._reason_against(workflow, episode.alert):
                self._log_once(
                    logging.INFO, f"alert {episode.id} starts no run of {workflow.name}: {reason}"
                )
            else:
                self._start(workflow, Trigger.ALERT, fields, episode.id)

    def _reason_against(self, workflow: "Workflow", alert: Alert) -> str:
        settings = self._context.settings()
        if alert.is_own and alert.labels.get("host", settings.host) != settings.host:
            return "it is about another host"
        if is_about_a_task(self._context, alert):
            return "it is about an agent task"
        full = self._store.queued(workflow.name) >= settings.workflows.max_queued
        if full and self._store.in_turn(workflow.name):
            return "its queue is full (workflows.max_queued)"
        return ""

    def _on_schedule(self, workflow: "Workflow") -> None:
        if other := self._store.in_turn(workflow.name):
            log.info("skipping a scheduled run of %s: run %d has not ended", workflow.name, other)
        else:
            self._start(workflow, Trigger.SCHEDULE, {}, None)

    def _start(
        self, workflow: "Workflow", trigger: Trigger, alert: Mapping[str, str], episode: int | None
    ) -> None:
        cause = f"alert {episode}" if episode else "its schedule"
        if self._context.observe:
            say = self._log_once if episode else log.log
            say(logging.WARNING, f"would start a run of workflow {workflow.name} for {cause}")
            return
        run = self._store.add(workflow.name, workflow.written, trigger, alert, episode)
        log.info("run %d of %s is for %s", run, workflow.name, cause)
