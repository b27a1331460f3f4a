"""`kairos open` trades the token for a ticket, and the browser trades that for its sign-in."""

from dataclasses import dataclass

from flask import Response, abort, current_app, make_response, redirect, render_template, request
from flask_openapi3.blueprint import APIBlueprint

from kairos_core.clock import Clock
from kairos_core.web.access import Access, allow
from kairos_core.web.openapi import returns
from kairos_core.web.paging import json_response
from kairos_core.web.sign_in import TICKET_SECONDS, Tickets, admit, is_signed_in


@dataclass(frozen=True)
class SignInLink:
    # Works once.
    path: str
    valid_for_seconds: float


def sign_in_routes(clock: Clock) -> APIBlueprint:
    routes = APIBlueprint("sign_in", __name__)
    tickets = Tickets(clock)

    @routes.post("/api/v1/sign-in-links")
    @returns(SignInLink, 201)
    def make_link() -> Response:
        """A link that signs one browser in."""
        # A browser is about to come, and compiling would take most of each page's first view.
        # Not at the start, since it costs a megabyte whether or not a page is ever opened.
        for name in current_app.jinja_env.list_templates():
            current_app.jinja_env.get_template(name)
        return json_response(SignInLink(f"/sign-in?ticket={tickets.issue()}", TICKET_SECONDS), 201)

    @routes.get("/sign-in", doc_ui=False)
    @allow(Access.ANYONE)
    def sign_in() -> Response:
        if tickets.redeem(request.args.get("ticket", "")):
            return Response(render_template("signed_in.html", key=admit()))
        if not is_signed_in():
            abort(401, "this link has been used or is too old; `kairos open` makes another")
        return make_response(redirect("/"))

    return routes
