"""The human's side over HTTP."""

from flask import Response
from flask_openapi3.blueprint import APIBlueprint

from kairos_core.web.openapi import returns
from kairos_core.web.paging import Page
from kairos_responder.context import Context
from kairos_responder.notify.listing import ListedAlert, Which, list_alerts


class AlertsQuery(Page):
    state: Which = "firing"


def alert_routes(context: Context) -> APIBlueprint:
    routes = APIBlueprint("alerts", __name__, url_prefix="/api/v1")

    @routes.get("/alerts")
    @returns(list[ListedAlert])
    def alerts(query: AlertsQuery) -> Response:
        """List alerts: those that fire, most urgent first, or else the latest first."""
        return query.respond(list_alerts(context, query.state, query.limit + 1, query.offset))

    return routes
