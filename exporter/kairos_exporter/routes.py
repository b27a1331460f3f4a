"""What the other parts ask of an exporter that runs apart, beyond its metrics."""

from flask import Blueprint, Response, request

from kairos_core.parts import Exporter
from kairos_core.remote.exporter import PREFIX
from kairos_core.web.paging import json_response


def exporter_routes(exporter: Exporter) -> Blueprint:
    routes = Blueprint("exporter", __name__, url_prefix=PREFIX)

    @routes.get("/sessions")
    def sessions() -> Response:
        return json_response(exporter.sessions())

    @routes.get("/commands")
    def commands() -> Response:
        return json_response(exporter.commands(request.args["session"]))

    @routes.get("/owner")
    def owner() -> Response:
        return json_response(exporter.owner(request.args.get("pid", 0, type=int)))

    return routes
