"""The one glance for leftovers that hold a lot, and their list in the API."""

import logging
from collections.abc import Sequence

from flask import Response
from flask_openapi3.blueprint import APIBlueprint

from kairos_core.alerts import Alert, Severity
from kairos_core.errors import UnavailableError
from kairos_core.evidence import Evidence, File, Port
from kairos_core.features import Feature
from kairos_core.findings import advice, findings
from kairos_core.leftovers import Kind, Leftover, describe_totals, remains_of, total_size
from kairos_core.loops import Loop
from kairos_core.parts import AlertSink
from kairos_core.resources import Resource
from kairos_core.settings.leftovers import LeftoverSettings
from kairos_core.units import MINUTE, count_of
from kairos_core.web.openapi import returns
from kairos_core.web.paging import Page
from kairos_responder.context import Context

log = logging.getLogger(__name__)

NAME = "Leftovers"
RETRY_SECONDS = MINUTE
LEASE_MARGIN = 10 * MINUTE
PATIENCE = 3


class LeftoverGlance(Feature):
    def __init__(self, context: Context, sink: AlertSink) -> None:
        self._context = context
        self._sink = sink
        self.loops = [Loop("leftovers", self.tick)]

    def tick(self) -> float:
        settings, now = self._context.settings().leftovers, self._context.clock.now()
        try:
            left = self._settled(settings, now) if settings.glance else []
        except UnavailableError as error:
            log.info("cannot look for leftovers: %s", error)
            return min(settings.check_every, RETRY_SECONDS)
        labels = {
            "alertname": NAME,
            "type": "leftovers",
            "source": "kairos",
            "host": self._context.settings().host,
            "severity": Severity.MEDIUM.value,
        }
        began = self._began(Alert(labels, now))
        if _hold_a_lot(left, settings):
            lease = now + settings.check_every + LEASE_MARGIN
            self._sink.receive([Alert(labels, began or now, _describe(left), lease)])
        # A folder that is still being measured is unknown, not small.
        elif began and not any(each.path and each.size_bytes is None for each in left):
            self._sink.receive([Alert(labels, began, ends_at=now, resolved=True)])
        return settings.check_every

    def _settled(self, settings: LeftoverSettings, now: float) -> list[Leftover]:
        """Leaves out what has only just been left, and folders that may still be in use."""
        return [
            each
            for each in self._context.inspector.leftovers(PATIENCE, settings.measure_every)
            if now - (each.ended_at or each.since or 0) >= settings.grace and not each.maybe_in_use
        ]

    def _began(self, glance: Alert) -> float | None:
        rows = self._context.database.query(
            "SELECT starts_at FROM episodes WHERE key = ? AND ended_at IS NULL", (glance.key,)
        )
        return rows[0]["starts_at"] if rows else None


def leftover_routes(context: Context) -> APIBlueprint:
    routes = APIBlueprint("leftovers", __name__)

    @routes.get("/api/v1/leftovers")
    @returns(list[Leftover])
    def leftovers(query: Page) -> Response:
        """The processes, temp folders and worktrees of ended sessions."""
        return query.cut(context.inspector.leftovers())

    return routes


def _hold_a_lot(left: Sequence[Leftover], settings: LeftoverSettings) -> bool:
    return bool(left) and (
        total_size(each for each in left if each.in_memory) >= settings.memory
        or total_size(each for each in left if not each.in_memory) >= settings.disk
        or sum(each.kind is Kind.PROCESS for each in left) >= settings.processes
    )


def _describe(left: Sequence[Leftover]) -> dict[str, str]:
    evidence = Evidence(
        files=tuple(
            File(each.path, each.size_bytes, in_memory=each.in_memory, leftover=True)
            for each in left
            if each.kind is Kind.TEMP_FOLDER and each.path and each.size_bytes
        ),
        ports=tuple(
            Port(port, each.command or "", each.session) for each in left for port in each.ports
        ),
        remains=remains_of(left),
    )
    sentences = findings(evidence, Resource.MEMORY)
    if unsaved := sum(bool(each.uncommitted or each.unpushed) for each in left):
        sentences.append(f"Uncommitted or unpushed work lies in {count_of(unsaved, 'worktree')}.")
    return {
        "summary": f"Ended sessions left {describe_totals(left)}",
        "description": " ".join(sentences),
        "advice": " ".join(["`kairos leftovers` lists it all.", *advice(evidence)]),
    }
