"""The readings, for the other parts when they run apart."""

from flask import Blueprint, Response

from kairos_core.readings import WatchSource
from kairos_core.web.paging import json_response


def watcher_routes(source: WatchSource) -> Blueprint:
    routes = Blueprint("watchers", __name__)

    @routes.get("/exporter/v1/readings")
    def readings() -> Response:
        return json_response(source.readings())

    return routes
