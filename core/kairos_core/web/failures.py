"""Every error has one shape, `{"error": message}`. A browser on a page gets it as a page."""

from collections.abc import Callable

from flask import Flask, Response, current_app, jsonify, request
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from kairos_core.errors import KairosError
from kairos_core.text import printable
from kairos_core.web.bodies import MAX_BODY_BYTES

_ERROR_PAGE = "kairos.error_page"
# In place of the web framework's own words.
_MESSAGES = {
    404: "nothing is at this address; /openapi.json lists the routes",
    405: "this address does not take that method; /openapi.json lists the routes",
    413: f"the body is larger than the limit of {MAX_BODY_BYTES // 2**20} MiB",
    500: "Kairos failed on this request; its log has the cause",
}


def install_failures(app: Flask) -> None:
    app.register_error_handler(KairosError, lambda e: failure(e.http_status, str(e)))
    app.register_error_handler(HTTPException, _from_http)
    app.register_error_handler(RecursionError, lambda _: failure(400, "the body nests too deeply"))


def draw_errors_with(app: Flask, draw: Callable[[int, str], str]) -> None:
    """`draw` turns a status and a message into HTML."""
    app.extensions[_ERROR_PAGE] = draw


def failure(status: int, message: str) -> Response:
    draw = current_app.extensions.get(_ERROR_PAGE)
    if draw and "text/html" in request.headers.get("Accept", "") and request.path[:5] != "/api/":
        response = Response(draw(status, message))
    else:
        response = jsonify(error=message)
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def invalid_request(error: ValidationError) -> Response:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    if not where and first["input"] is None:
        return failure(400, "the body must be JSON, sent as `Content-Type: application/json`")
    cause = first["msg"].removeprefix("Value error, ")
    return failure(400, printable(f"{where or 'body'}: {cause}", 500))


def _from_http(error: HTTPException) -> Response:
    status = error.code or 500
    stock = error.description == type(error).description
    response = failure(status, (stock and _MESSAGES.get(status)) or str(error.description))
    response.headers.extend(h for h in error.get_headers() if h[0] in ("Allow", "Retry-After"))
    return response
