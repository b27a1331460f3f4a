"""`/api/v1/sessions`."""

from flask import Response
from flask_openapi3.blueprint import APIBlueprint
from pydantic import BaseModel, Field

from kairos_core.web.openapi import returns
from kairos_core.web.paging import Page, json_response
from kairos_responder.api.roster import Roster, SessionRow


class SessionPath(BaseModel):
    session: str = Field(description="An id or a name.")


def session_routes(roster: Roster) -> APIBlueprint:
    routes = APIBlueprint("sessions", __name__)

    @routes.get("/api/v1/sessions")
    @returns(list[SessionRow])
    def list_sessions(query: Page) -> Response:
        """The sessions by name, with what each uses now."""
        return query.cut(roster.rows())

    @routes.get("/api/v1/sessions/<path:session>")
    @returns(SessionRow)
    def get_session(path: SessionPath) -> Response:
        """One session."""
        return json_response(roster.row(path.session))

    return routes
