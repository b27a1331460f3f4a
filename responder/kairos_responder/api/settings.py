"""`/api/v1/settings`."""

import logging
from typing import Any

from flask import Response, request
from flask_openapi3.blueprint import APIBlueprint
from pydantic import RootModel

from kairos_core.clock import Clock
from kairos_core.settings.layers import Layers, Source, shown
from kairos_core.settings.model import Settings
from kairos_core.settings.overlay import Change
from kairos_core.settings.store import SettingsStore
from kairos_core.web.openapi import returns, takes
from kairos_core.web.paging import Page, json_response
from kairos_responder.api.tampering import notice_of_change
from kairos_responder.notices import Teller

log = logging.getLogger(__name__)


class MergePatch(RootModel[dict[str, Any]]):
    """In the shape of `kairos.yaml`. A null takes a key out, so that its default applies."""


def settings_routes(store: SettingsStore, teller: Teller, clock: Clock) -> APIBlueprint:
    routes = APIBlueprint("settings", __name__)

    @routes.get("/api/v1/settings")
    @returns(Settings)
    def get_settings() -> Response:
        """The settings in force, with secrets hidden and an `ETag`."""
        store.refresh()
        return _answer(store.layers)

    @routes.patch("/api/v1/settings")
    @takes(MergePatch, "application/merge-patch+json")
    @returns(Settings)
    def patch_settings(body: MergePatch) -> Response:
        """Applies a JSON merge patch, whole or not at all. `If-Match` is optional."""
        etags = request.if_match if "If-Match" in request.headers else None
        by = "the API" if "Authorization" in request.headers else "the Settings page"
        before, after = store.change(body.root, clock.now(), by, etags)
        for change in after.overlay.changes[len(before.overlay.changes) :]:
            log.info("%s set %s to %r (it was %r)", by, change.key, change.after, change.before)
        if notice := notice_of_change(before.settings, after.settings, by, clock.now()):
            teller.tell(notice)
        return _answer(after)

    @routes.get("/api/v1/settings/sources")
    @returns(list[Source])
    def list_sources(query: Page) -> Response:
        """Every setting with its value, and where the value comes from."""
        store.refresh()
        return query.cut(store.layers.sources())

    @routes.get("/api/v1/settings/changes")
    @returns(list[Change])
    def list_changes(query: Page) -> Response:
        """The changes made through the API, the pages and `kairos config set`, newest first."""
        return query.cut(store.layers.overlay.changes[::-1])

    return routes


def _answer(layers: Layers) -> Response:
    response = json_response(shown(layers.settings))
    response.set_etag(layers.etag)
    return response
