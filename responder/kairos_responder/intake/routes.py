"""The routes that take alerts. Each answers only after its alerts are committed."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass

from flask import Response, request
from flask_openapi3.blueprint import APIBlueprint

from kairos_core.alerts import Alert
from kairos_core.errors import UnavailableError
from kairos_core.web.access import Access, allow
from kairos_core.web.openapi import returns, takes
from kairos_core.web.paging import json_response
from kairos_responder.context import Context
from kairos_responder.intake.bodies import PostedAlerts, Webhook, parse_api_v2, parse_webhook
from kairos_responder.intake.signature import require_signature

log = logging.getLogger(__name__)

# Under Prometheus's and Alertmanager's own timeouts, so that they see the 503 and try again.
MAX_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Receipt:
    received: int
    # False while the disk takes no writes: the alerts are acted on, but a crash would lose them.
    on_disk: bool


def intake_routes(context: Context) -> APIBlueprint:
    routes = APIBlueprint("intake", __name__)
    turn = threading.Lock()

    def store(alerts: Sequence[Alert], relabel_wait: float = 0) -> Response:
        if not turn.acquire(timeout=MAX_WAIT_SECONDS):
            raise UnavailableError("Kairos is overloaded and stored nothing; send it again")
        try:
            limit = context.settings().notifications.intake.max_firing
            context.episodes.receive(alerts, relabel_wait=relabel_wait, max_firing=limit)
        finally:
            turn.release()
        on_disk = context.database.failure is None
        return json_response(Receipt(len(alerts), on_disk), 200 if on_disk else 202)

    @routes.post("/api/v2/alerts")
    @takes(PostedAlerts)
    @returns(Receipt)
    @returns(Receipt, 202)
    @allow(Access.INGEST)
    def post_alerts() -> Response:
        """Take alerts as Prometheus and vmalert send them."""
        return store(parse_api_v2(request.get_data(), context.clock.now()))

    @routes.post("/webhook")
    @takes(Webhook)
    @returns(Receipt)
    @returns(Receipt, 202)
    @allow(Access.INGEST)
    def post_webhook() -> Response:
        """Take the webhook of Alertmanager or Grafana."""
        body, now = request.get_data(), context.clock.now()
        settings = context.settings().notifications.intake
        webhook = parse_webhook(body)
        grafana = settings.grafana
        if grafana and (webhook.organisation is not None or grafana.header in request.headers):
            require_signature(grafana, body, now)
        if webhook.truncated:
            log.info("a webhook left out %d alerts; raise its `max_alerts`", webhook.truncated)
        return store(webhook.to_alerts(now), settings.relabel_wait)

    return routes
