"""The pages' addresses, and what all of them share."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, g, render_template, send_from_directory
from flask.blueprints import BlueprintSetupState

from kairos_core.home import Home
from kairos_core.resources import Resource
from kairos_core.web.access import Access, allow
from kairos_core.web.failures import draw_errors_with
from kairos_responder.pages import charts, hardware, runs, sessions, settings, today
from kairos_responder.pages.backlog import stuck_channels
from kairos_responder.pages.compiled import CompiledTemplates
from kairos_responder.pages.sources import Sources
from kairos_responder.pages.wording import FILTERS

# Each function gives the values for the template of the same name.
PAGES: dict[str, Callable[..., dict[str, Any]]] = {
    "/": today.today,
    "/sessions": sessions.sessions,
    "/sessions/<path:wanted>": sessions.session,
    "/hardware": hardware.hardware,
    "/charts": charts.charts,
    "/runs": runs.runs,
    "/runs/<int(max=9007199254740991):number>": runs.run,
    "/settings": settings.settings,
}
# Escaping leaves these, and they can turn the text around them back to front or break the encoding.
_UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def page_routes(sources: Sources) -> Blueprint:
    routes = Blueprint("pages", __name__, template_folder="templates")
    routes.record_once(partial(_prepare, sources.context.home))
    for rule, gather in PAGES.items():
        routes.add_url_rule(rule, gather.__name__, partial(_page, sources, gather))

    # As open as the metrics, so that the page that says how to sign in has its style.
    @routes.get("/static/<filename>")
    @allow(Access.METRICS)
    def static(filename: str) -> Response:
        return send_from_directory(Path(__file__).with_name("static"), filename)

    return routes


def _prepare(home: Home, state: BlueprintSetupState) -> None:
    app: Any = state.app
    app.jinja_options = {
        "trim_blocks": True,
        "lstrip_blocks": True,
        "bytecode_cache": CompiledTemplates(home),
    }
    app.jinja_env.filters.update(FILTERS)
    app.jinja_env.globals["Resource"] = Resource
    draw_errors_with(app, lambda status, message: _render("error", status=status, message=message))


def _page(sources: Sources, gather: Callable[..., dict[str, Any]], **from_path: Any) -> str:
    context = sources.context
    in_force = context.settings()
    g.now, g.zone, g.down = context.clock.now(), in_force.quiet_hours.zone, set()
    firing = [severity for severity, count in context.episodes.count_firing().items() if count]
    return _render(
        gather.__name__,
        **gather(sources, **from_path),
        settings=in_force,
        settings_error=sources.store.error,
        stuck=stuck_channels(context),
        observing=context.observe,
        worst=max(firing, key=lambda severity: severity.rank, default=None),
    )


def _render(template: str, /, **values: Any) -> str:
    return _UNSHOWABLE.sub("?", render_template(f"{template}.html", **values))
