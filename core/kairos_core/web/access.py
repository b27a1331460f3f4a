"""Who may call a route. A route that says nothing needs the full token."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, TypeVar

View = TypeVar("View", bound=Callable[..., Any])


class Access(StrEnum):
    ANYONE = "anyone"
    # Either token; on loopback, none.
    METRICS = "metrics"
    # Either token.
    INGEST = "ingest"
    ADMIN = "admin"


def allow(access: Access) -> Callable[[View], View]:
    """Goes directly above the function, under the route's decorator."""

    def mark(view: View) -> View:
        view.__dict__["access"] = access
        return view

    return mark


def access_of(view: Callable[..., Any] | None) -> Access:
    return Access(getattr(view, "access", Access.ADMIN))
