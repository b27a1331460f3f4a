"""The routes through which Kairos itself is watched."""

from collections.abc import Iterator, Sequence

from flask import Response
from flask_openapi3.blueprint import APIBlueprint
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from kairos_core.exposition import CONTENT_TYPE, exposition
from kairos_core.features import Check, Feature, Status
from kairos_core.web.access import Access, allow
from kairos_core.web.openapi import returns
from kairos_core.web.paging import json_response


def _collect(features: Sequence[Feature]) -> Iterator[Metric]:
    stalled = GaugeMetricFamily(
        "kairos_loop_stalled", "1 while a loop is overdue or keeps failing.", labels=["loop"]
    )
    duration = GaugeMetricFamily(
        "kairos_loop_duration_seconds", "How long a loop's last tick took.", labels=["loop"]
    )
    for feature in features:
        yield from feature.collect()
        for loop in feature.loops:
            stalled.add_metric([loop.name], loop.stalled)
            duration.add_metric([loop.name], loop.last_duration)
    yield from (stalled, duration)


def monitoring_routes(features: Sequence[Feature]) -> APIBlueprint:
    routes = APIBlueprint("monitoring", __name__)

    def stalled() -> list[str]:
        return [loop.name for feature in features for loop in feature.loops if loop.stalled]

    @routes.get("/metrics", doc_ui=False)
    @allow(Access.METRICS)
    def metrics() -> Response:
        return Response(exposition(_collect(features)), content_type=CONTENT_TYPE)

    @routes.get("/healthz", doc_ui=False)
    @allow(Access.ANYONE)
    def health() -> Response:
        names = stalled()
        return json_response({"healthy": not names, "stalled": names}, 503 if names else 200)

    @routes.get("/api/v1/checks")
    @returns(list[Check])
    def checks() -> Response:
        """What works here and what does not."""
        found: list[Check] = [check for feature in features for check in feature.checks()]
        mend = "restart Kairos; the daily log has the cause"
        found += [Check("kairos", f"{n} loop", Status.PROBLEM, "stalled", mend) for n in stalled()]
        return json_response(found)

    return routes
