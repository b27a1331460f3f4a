"""Dataclasses to JSON values and back, for what the parts store and send each other."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

T = TypeVar("T")

_adapter = cache(TypeAdapter)


def to_json(value: Any) -> Any:
    return to_jsonable_python(value, inf_nan_mode="null")


def from_json(kind: type[T], value: Any) -> T:
    result: T = _adapter(kind).validate_python(value)  # type: ignore[arg-type]
    return result
