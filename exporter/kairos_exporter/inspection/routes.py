"""The inspector over HTTP, for the other parts and the commands. No route here changes anything."""

from flask import Blueprint, Response, request

from kairos_core.errors import BadInputError
from kairos_core.parts import Inspector
from kairos_core.remote.exporter import PREFIX
from kairos_core.resources import Resource
from kairos_core.web.paging import json_response

# Under the client's timeout.
MAX_PATIENCE = 20.0


def inspection_routes(inspector: Inspector) -> Blueprint:
    routes = Blueprint("inspection", __name__, url_prefix=PREFIX)

    @routes.get("/evidence")
    def evidence() -> Response:
        return json_response(inspector.evidence(_resource(), _text("session"), _text("mount")))

    @routes.get("/leftovers")
    def leftovers() -> Response:
        patience = min(MAX_PATIENCE, request.args.get("patience", 1.0, float))
        max_age = request.args.get("max_age", 60.0, float)
        return json_response(inspector.leftovers(patience, max_age))

    @routes.get("/targets")
    def targets() -> Response:
        return json_response(inspector.targets(_text("session")))

    @routes.get("/growth")
    def growth() -> Response:
        return json_response(inspector.growth(_resource(), _text("mount")))

    return routes


def _text(name: str) -> str:
    return request.args.get(name, "")


def _resource() -> Resource:
    try:
        return Resource(_text("resource"))
    except ValueError:
        raise BadInputError(f"resource: choose from {', '.join(Resource)}") from None
