"""Lists are JSON arrays, with a `Link` header while there are more."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from flask import Response, request
from pydantic import BaseModel, Field
from pydantic_core import to_json


class Page(BaseModel):
    limit: int = Field(200, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)

    def cut(self, everything: Sequence[Any]) -> Response:
        return self.respond(everything[self.offset : self.offset + self.limit + 1])

    def respond(self, items: Sequence[Any]) -> Response:
        """`items` start at the offset, and hold one more than the limit if there are more."""
        response = json_response(items[: self.limit])
        if len(items) > self.limit:
            query = urlencode(request.args.to_dict() | {"offset": self.offset + self.limit})
            response.headers["Link"] = f'<{request.path}?{query}>; rel="next"'
        return response


def json_response(value: Any, status: int = 200) -> Response:
    """Takes dataclasses and models as well as plain values."""
    return Response(to_json(value, inf_nan_mode="null"), status, mimetype="application/json")
