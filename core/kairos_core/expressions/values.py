"""Labels, annotations and output are all text, so a value is read as whatever it is used as."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from kairos_core.units import parse_duration, parse_size

_FALSE_TEXTS = ("", "false", "no", "null")


def look_up(values: object, dotted: str) -> object:
    """The value at `a.b.0.c`, through mappings, lists and text that holds JSON; else None."""
    for field in dotted.split("."):
        if isinstance(values, str):
            try:
                values = json.loads(values)
            except (ValueError, RecursionError):
                return None
        if isinstance(values, Mapping):
            values = values.get(field)
        elif isinstance(values, list | tuple) and _is_index(field, values):
            values = values[int(field)]
        else:
            return None
    return values


def _is_index(field: str, items: Sequence[object]) -> bool:
    # `int` refuses thousands of digits.
    return field.isdecimal() and len(field) < 20 and int(field) < len(items)


def as_number(value: object) -> float | None:
    """`"3"`, `"90s"` and `"2 GB"` are numbers too: plain, in seconds and in bytes."""
    if isinstance(value, int | float):
        return None if abs(value) > 1e300 or math.isnan(value) else value
    if isinstance(value, str) and len(value) < 100:
        # `du -h` and `df -h` print megabytes as `500M`.
        units = (parse_size,) if value.rstrip().endswith("M") else (parse_duration, parse_size)
        for parse in (int, float, *units):
            with suppress(ValueError):
                return as_number(parse(value))
    return None


def as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def as_truth(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() not in _FALSE_TEXTS and as_number(value) != 0
    return bool(value)


def are_equal(left: object, right: object) -> bool:
    if left is None or right is None:
        return left is right
    if isinstance(left, bool) or isinstance(right, bool):
        return as_truth(left) == as_truth(right)
    if isinstance(left, int | float) or isinstance(right, int | float):
        return as_number(left) is not None and as_number(left) == as_number(right)
    # A command's output ends in a newline that no one means to compare.
    return as_text(left).strip() == as_text(right).strip()


def contains(whole: object, part: object) -> bool:
    if whole is None or part is None:
        return False
    if isinstance(whole, Mapping | Sequence) and not isinstance(whole, str):
        return any(are_equal(item, part) for item in whole)
    return as_text(part) in as_text(whole)
