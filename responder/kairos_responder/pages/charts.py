"""Charts: any session's use of any resource, with its usual, its threshold and its asks."""

from contextlib import suppress
from typing import Any

from flask import abort, g, request

from kairos_core.errors import NotFoundError
from kairos_core.resources import Resource
from kairos_core.units import DAY, HOUR, WEEK
from kairos_responder.asks.reports import AskReport
from kairos_responder.pages.drawing import Mark, Plot, plot, recorded_span
from kairos_responder.pages.sources import Sources, unless_down
from kairos_responder.pages.wording import clock

SPANS = {"1h": HOUR, "6h": 6 * HOUR, "1d": DAY, "1w": WEEK}
POINTS = 360
ASKS_DRAWN = 100


def charts(sources: Sources) -> dict[str, Any]:
    session = sources.roster.id_of(request.args.get("session", ""))
    chosen, span = request.args.get("resource", "cpu"), request.args.get("span", "1h")
    if chosen not in tuple(Resource) or span not in SPANS:
        abort(400, f"choose a resource from {', '.join(Resource)}, a span from {', '.join(SPANS)}")
    resource = Resource(chosen)
    present: dict[str, str] = {}
    recorded: dict[str, str] = {}
    with unless_down("exporter"):
        present = {s.id: s.name for s in sources.context.exporter.sessions()}
    drawn = None
    with unless_down("rules"):
        recorded = {each.session: each.name for each in sources.insight.recorded()}
        # A session that has only just begun is not in the history yet.
        with suppress(*([NotFoundError] if session in present else [])):
            drawn = plot_use(sources, session, resource, SPANS[span])
    since = g.now - SPANS[span]
    return {
        "session": session,
        "name": present.get(session) or recorded.get(session) or session,
        "present": present,
        "gone": {key: name for key, name in recorded.items() if key not in present},
        "resource": resource,
        "span": span,
        "plot": drawn,
        "asks": [ask for ask in _asks(sources, session, resource) if ask.asked_at >= since],
    }


def plot_lately(sources: Sources, session: str, resource: Resource) -> Plot | None:
    """The last hour, or as much of it as is recorded."""
    step = sources.context.settings().history.step
    span = recorded_span(sources.insight.chart(resource, HOUR, session, 60), HOUR, step)
    return plot_use(sources, session, resource, span)


def plot_use(sources: Sources, session: str, resource: Resource, span: float) -> Plot | None:
    # Points closer than the history's own steps would only draw stairs.
    points = min(POINTS, round(span / sources.context.settings().history.step))
    chart = sources.insight.chart(resource, span, session, points)
    asks = _asks(sources, session, resource)
    marks = [Mark(ask.asked_at, f"Asked at {clock(ask.asked_at)}") for ask in asks]
    return plot(chart, resource.describe, g.zone, marks)


def _asks(sources: Sources, session: str, resource: Resource) -> list[AskReport]:
    reports = sources.desk.reports(session or None, ASKS_DRAWN)
    return [ask for ask in reports if ask.resource in (resource, None)]
