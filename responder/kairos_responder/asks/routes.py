"""`/api/v1/asks` and `/api/v1/inbox`."""

from flask import Response
from flask_openapi3.blueprint import APIBlueprint
from pydantic import BaseModel, Field

from kairos_core.resources import Resource
from kairos_core.web.openapi import returns
from kairos_core.web.paging import Page, json_response
from kairos_responder.asks.desk import AskDesk
from kairos_responder.asks.inbox import Letter
from kairos_responder.asks.reports import AskReport


class AskQuery(Page):
    session: str | None = Field(None, description="Only this session's, by id.")


class NewAsk(BaseModel):
    session: str = Field(description="An id or a name.")
    resource: Resource | None = Field(None, description="All four, when left out.")


class Caller(BaseModel):
    session: str | None = Field(None, description="An id or a name.")
    pid: int | None = Field(None, gt=0, lt=2**31, description="Or any process of the session.")
    marker: str | None = Field(None, description="Its `KAIROS_SESSION`, for when `pid` is unknown.")


class Reply(Caller):
    text: str


class AskPath(BaseModel):
    code: str


def ask_routes(desk: AskDesk) -> APIBlueprint:
    inbox = desk.inbox
    routes = APIBlueprint("asks", __name__)

    @routes.get("/api/v1/asks")
    @returns(list[AskReport])
    def list_asks(query: AskQuery) -> Response:
        """The asks, newest first."""
        return query.respond(desk.reports(query.session, query.limit + 1, query.offset))

    @routes.post("/api/v1/asks")
    @returns(AskReport, 201)
    def ask_by_hand(body: NewAsk) -> Response:
        """Ask a session now, whatever the rules say."""
        return json_response(desk.ask(body.session, body.resource), 201)

    @routes.post("/api/v1/asks/<code>/reply")
    @returns(AskReport)
    def reply(path: AskPath, body: Reply) -> Response:
        """Answer an ask."""
        caller = inbox.caller(body.session, body.pid, body.marker)
        return json_response(inbox.reply(path.code, body.text, caller))

    @routes.post("/api/v1/inbox")
    @returns(list[Letter])
    def read_inbox(body: Caller) -> Response:
        """A session's unanswered asks, which count as seen from now on."""
        return json_response(inbox.read(inbox.caller(body.session, body.pid, body.marker)))

    return routes
