"""`Insight` over HTTP, for `RemoteRules`. These are between the parts, and no public API."""

from flask import Response
from flask_openapi3.blueprint import APIBlueprint
from pydantic import BaseModel, Field

from kairos_core.insight import Insight
from kairos_core.resources import Resource
from kairos_core.units import DAY
from kairos_core.web.paging import json_response


class _Question(BaseModel):
    """One model for all the routes, since each costs memory for as long as the daemon runs."""

    resource: Resource = Resource.CPU
    session: str = ""
    span: float = Field(DAY, gt=0, le=366 * DAY)
    points: int = 120


def rules_routes(rules: Insight) -> APIBlueprint:
    routes = APIBlueprint("rules", __name__, url_prefix="/rules/v1", doc_ui=False)

    @routes.get("/standings")
    def standings() -> Response:
        return json_response(rules.standings())

    @routes.get("/recorded")
    def recorded() -> Response:
        return json_response(rules.recorded())

    @routes.get("/outlooks")
    def outlooks() -> Response:
        return json_response(rules.outlooks())

    @routes.get("/chart")
    def chart(query: _Question) -> Response:
        return json_response(rules.chart(query.resource, query.span, query.session, query.points))

    @routes.get("/free-space")
    def free_space(query: _Question) -> Response:
        return json_response(rules.free_space(query.span, query.points))

    @routes.get("/explain")
    def explain(query: _Question) -> Response:
        return json_response(rules.explain(query.session))

    return routes
