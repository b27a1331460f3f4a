"""The limits on what a request may carry."""

from typing import Any

from flask import Flask, Request, abort
from flask.json.provider import DefaultJSONProvider

MAX_BODY_BYTES = 4 * 2**20
# pydantic keeps a kilobyte for each key that is wrong, and a body has room for 400,000.
MAX_KEYS = 1000


def _narrow(mapping: dict[str, Any]) -> dict[str, Any]:
    if len(mapping) > MAX_KEYS:
        abort(400, f"an object in the body has more than the limit of {MAX_KEYS:,} keys")
    return mapping


class _Request(Request):
    def get_data(self, *arguments: Any, **options: Any) -> Any:
        body = super().get_data(*arguments, **options)
        # A body sent in chunks has no length in advance, and Werkzeug cuts it off in silence.
        if self.content_length is None and len(body) >= MAX_BODY_BYTES:
            abort(413)
        return body


class _Json(DefaultJSONProvider):
    def loads(self, s: str | bytes, **options: Any) -> Any:
        return super().loads(s, **{"object_hook": _narrow} | options)


def install_body_limits(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.request_class = _Request
    app.json = _Json(app)
