"""`/api/v1/history`."""

from flask import Response
from flask_openapi3.blueprint import APIBlueprint
from pydantic import BaseModel, Field, field_validator

from kairos_core.insight import MAX_CHART_POINTS, Chart, Insight
from kairos_core.resources import Resource
from kairos_core.settings.fields import Duration
from kairos_core.units import DAY, HOUR, MINUTE
from kairos_core.web.openapi import returns
from kairos_core.web.paging import json_response
from kairos_responder.api.roster import Roster


class HistoryQuery(BaseModel):
    session: str = Field("", description="An id, or a present session's name; else the machine.")
    resource: Resource = Resource.CPU
    span: Duration = Field(HOUR, ge=MINUTE, le=90 * DAY, description="Up to now, like `6h`.")
    points: int = Field(120, ge=2, le=MAX_CHART_POINTS, description="The most that are returned.")

    @field_validator("span", mode="before")
    @classmethod
    def _number_is_seconds(cls, given: str) -> str:
        """As a JSON number is; in a query, every value is text."""
        return f"{given}s" if given[-1:].isdecimal() else given


def history_routes(roster: Roster, insight: Insight) -> APIBlueprint:
    routes = APIBlueprint("history", __name__)

    @routes.get("/api/v1/history")
    @returns(Chart)
    def get_history(query: HistoryQuery) -> Response:
        """One resource's use in cores, bytes held or bytes a second. A gap is null."""
        session = roster.id_of(query.session)
        return json_response(insight.chart(query.resource, query.span, session, query.points))

    return routes
