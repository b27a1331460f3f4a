"""The watches and their state, for Today and the API."""

import json
from dataclasses import dataclass
from typing import Literal

from flask import Response
from flask_openapi3.blueprint import APIBlueprint

from kairos_core.readings import Reading, WatchSource
from kairos_core.settings.watches import with_jobs_watch
from kairos_core.web.openapi import returns
from kairos_core.web.paging import Page
from kairos_responder.context import Context

State = Literal["ok", "firing", "failed", "waiting"]

_ABOUT = ("path", "job", "scheduler")


@dataclass(frozen=True)
class WatchState:
    watch: str
    type: str
    # The path or the job; empty where the watch has only one thing to look at.
    subject: str
    state: State
    summary: str
    # What is not watched though one may think it is, with the mend.
    caveat: str
    checked_at: float | None
    # The numbers that `alert_on` tests.
    values: dict[str, float]


def watch_states(context: Context, source: WatchSource) -> list[WatchState]:
    """Raises `UnavailableError` while the exporter is away."""
    readings = source.readings()
    types = {watch.id: watch.type for watch in with_jobs_watch(context.settings().watches)}
    firing = _firing(context) if readings else set()
    return [
        WatchState(
            reading.watch,
            types[reading.watch],
            reading.subject,
            _state(reading, (reading.watch, *map(reading.about.get, _ABOUT)) in firing),
            reading.failure or reading.summary,
            reading.caveat,
            reading.time,
            {name: value for name, value in reading.values.items() if not isinstance(value, str)},
        )
        for reading in readings
        if reading.watch in types
    ]


def watch_routes(context: Context, source: WatchSource) -> APIBlueprint:
    routes = APIBlueprint("watches", __name__)

    @routes.get("/api/v1/watches")
    @returns(list[WatchState])
    def watches(query: Page) -> Response:
        """Each watched repository, job, log, folder, service and command, as last seen."""
        return query.cut(watch_states(context, source))

    return routes


def _firing(context: Context) -> set[tuple[str | None, ...]]:
    """Each watch and subject that has an alert. Thousands of outside alerts are never loaded."""
    rows = context.database.query(
        "SELECT labels FROM episodes WHERE ended_at IS NULL AND instr(labels, ?)", ('"watch"',)
    )
    return {
        (labels.get("watch"), *map(labels.get, _ABOUT))
        for labels in (json.loads(row["labels"]) for row in rows)
        if (labels.get("source"), labels.get("host")) == ("kairos", context.settings().host)
    }


def _state(reading: Reading, is_firing: bool) -> State:
    if reading.time is None:
        return "waiting"
    return "failed" if reading.failure else "firing" if is_firing else "ok"
