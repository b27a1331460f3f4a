"""The OpenAPI document. It is built when first asked for, so an idle daemon holds no schemas."""

from collections.abc import Callable
from typing import Any

from kairos_core.web.access import View


def returns(kind: Any, status: int = 200) -> Callable[[View], View]:
    """Names the type of a route's JSON answer: a dataclass, a model, a list of them, or None.

    Goes directly above the function, under the route's decorator.
    """

    def mark(view: View) -> View:
        view.__dict__.setdefault("answers", {})[status] = kind
        return view

    return mark
