"""The Flask app, with one shape for every error."""

from collections.abc import Sequence
from importlib.metadata import version

from flask import Blueprint, Response, jsonify
from flask_openapi3.blueprint import APIBlueprint
from flask_openapi3.models.info import Info
from flask_openapi3.openapi import OpenAPI
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from kairos_core.addresses import Address
from kairos_core.errors import KairosError
from kairos_core.tokens import Tokens
from kairos_core.web.guards import install_guards

MAX_BODY_BYTES = 4 * 2**20


def create_app(address: Address, tokens: Tokens, blueprints: Sequence[Blueprint]) -> OpenAPI:
    app = OpenAPI(
        "kairos",
        info=Info(title="Kairos", version=version("kairos-monitor")),
        doc_ui=False,
        static_folder=None,
        validation_error_status=400,
        validation_error_callback=_invalid,
    )
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    install_guards(app, address, tokens)
    app.register_error_handler(KairosError, lambda e: _error(e.http_status, str(e)))
    app.register_error_handler(HTTPException, lambda e: _error(e.code, e.description))
    for blueprint in blueprints:
        if isinstance(blueprint, APIBlueprint):
            app.register_api(blueprint)
        else:
            app.register_blueprint(blueprint)
    return app


def _error(status: int, message: str) -> Response:
    response = jsonify(error=message)
    response.status_code = status
    return response


def _invalid(error: ValidationError) -> Response:
    first = error.errors()[0]
    return _error(400, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}")
