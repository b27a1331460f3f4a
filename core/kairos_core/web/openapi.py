"""The OpenAPI document. It is built when asked for, so that an idle daemon holds few schemas."""

import re
from collections.abc import Callable, Iterator
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask import Blueprint, Flask, Response, current_app
from flask_openapi3.blueprint import APIBlueprint
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from kairos_core.web.access import Access, View, access_of
from kairos_core.web.paging import json_response

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_ERROR = {
    "type": "object",
    "properties": {"error": {"type": "string", "description": "The cause, then the mend."}},
    "required": ["error"],
}


def returns(kind: Any, status: int = 200) -> Callable[[View], View]:
    """Names the type of a route's JSON answer: a dataclass, a model, a list of them, or None.

    Goes directly above the function, under the route's decorator.
    """

    def mark(view: View) -> View:
        view.__dict__.setdefault("answers", {})[status] = kind
        return view

    return mark


def takes(kind: Any, *other_media_types: str) -> Callable[[View], View]:
    """Names the type of a body that the route reads itself, or takes under more media types."""

    def mark(view: View) -> View:
        view.__dict__.update(body=kind, media_types=("application/json", *other_media_types))
        return view

    return mark


def openapi_routes() -> Blueprint:
    routes = Blueprint("openapi", __name__)
    built: Json = {}

    @routes.get("/openapi.json")
    def document() -> Response:
        if not built:
            built.update(describe(current_app))
        return json_response(built)

    return routes


def describe(app: Flask) -> Json:
    paths: Json = {}
    schemas: Json = {"Error": _ERROR}
    for blueprint in app.blueprints.values():
        if isinstance(blueprint, APIBlueprint):
            schemas |= _plain(blueprint.components_schemas)
            for path, item in _plain(blueprint.paths).items():
                paths.setdefault(path, {}).update(item)
    operations = list(_operations(app, paths))
    typed, definitions = TypeAdapter.json_schemas(
        [kind for view in dict.fromkeys(view for _, view in operations) for kind in _kinds(view)],
        ref_template=_REFERENCE,
    )
    for operation, view in operations:
        responses = operation.setdefault("responses", {})
        for status in getattr(view, "answers", {}):
            schema = typed.get(((view, status), "serialization"))
            responses[str(status)] = _response(HTTPStatus(status).phrase, schema)
        for statuses, meaning in (("4XX", "Refused"), ("5XX", "Failed, or a part is down")):
            responses[statuses] = _response(meaning, {"$ref": _REFERENCE.format(model="Error")})
        if body := typed.get(((view, None), "validation")):
            content = {media_type: {"schema": body} for media_type in view.__dict__["media_types"]}
            operation["requestBody"] = {"required": True, "content": content}
        operation["security"] = _security(access_of(view))
    return {
        "openapi": "3.1.0",
        "info": {"title": "Kairos", "version": version("kairos-monitor")},
        "paths": paths,
        "components": {
            "schemas": schemas | _readable(definitions.get("$defs", {})),
            "securitySchemes": {
                name: {"type": "http", "scheme": "bearer", "description": f"The file `{name}`."}
                for name in ("token", "ingest-token")
            },
        },
    }


def _operations(app: Flask, paths: Json) -> Iterator[tuple[Json, Callable[..., Any]]]:
    for rule in app.url_map.iter_rules():
        item = paths.get(re.sub(r"<(?:[^<>]*:)?(\w+)>", r"{\1}", rule.rule), {})
        for method in rule.methods or ():
            if operation := item.get(method.lower()):
                yield operation, app.view_functions[rule.endpoint]


def _kinds(view: Callable[..., Any]) -> Iterator[tuple[Any, JsonSchemaMode, TypeAdapter[Any]]]:
    if body := getattr(view, "body", None):
        yield (view, None), "validation", TypeAdapter(body)
    for status, kind in getattr(view, "answers", {}).items():
        if kind is not None:
            yield (view, status), "serialization", TypeAdapter(kind)


def _response(description: str, schema: Json | None) -> Json:
    content = {"content": {"application/json": {"schema": schema}}} if schema is not None else {}
    return {"description": description} | content


def _security(access: Access) -> list[Json]:
    names = {Access.ANYONE: [], Access.ADMIN: ["token"]}.get(access, ["token", "ingest-token"])
    return [{name: []} for name in names]


def _readable(schema: Any) -> Any:
    """pydantic calls a secret `writeOnly`, though its key is returned, with the value hidden."""
    if isinstance(schema, dict):
        return {key: _readable(value) for key, value in schema.items() if key != "writeOnly"}
    return [*map(_readable, schema)] if isinstance(schema, list) else schema


def _plain(models: Json) -> Json:
    return {
        name: model.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
        for name, model in models.items()
    }
