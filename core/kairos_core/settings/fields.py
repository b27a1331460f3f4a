"""The kinds of value that settings and workflows hold."""

import os
from collections.abc import Callable
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from kairos_core.documents import NO_BREAK_SPACE, PASTED_MEND, plain_key
from kairos_core.patterns import searcher
from kairos_core.text import printable, suggestion
from kairos_core.units import (
    DAY,
    GB,
    HOUR,
    MB,
    MINUTE,
    parse_duration,
    parse_size,
    parse_time_of_day,
)

MAX_COUNT = 10**12
MAX_PATTERN_LENGTH = 1000
MAX_COMMAND_LENGTH = 10_000


class Section(BaseModel):
    """Takes keys in any letter case, treats an empty value as unset, and refuses unknown keys."""

    # Not `defer_build`: a section that is built before its parent shares its validator with it.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        tidy = {}
        for key, value in data.items():
            name = plain_key(str(key))
            if name not in known:
                raise bad_key(key, f"unknown key; {suggestion(name, known)}")
            if name in tidy:
                raise bad_key(key, "set twice; keep one")
            tidy[name] = value
        return {name: value for name, value in tidy.items() if value is not None}

    @model_validator(mode="after")
    def _counts_can_be_stored(self) -> Self:
        """Python's integers have no end, but SQLite's and a float's have."""
        for name in self.model_fields_set:
            if isinstance(value := getattr(self, name), int) and value > MAX_COUNT:
                raise bad_key(name, f"more than the limit of {MAX_COUNT:,}")
        return self


def bad_key(key: str, cause: str) -> PydanticCustomError:
    """An error that a section's validator raises about one of its keys."""
    return PydanticCustomError("bad_key", "{cause}", {"key": key, "cause": cause})


def at_most(limit: int) -> BeforeValidator:
    """Unlike pydantic's `max_length`, it refuses before it has read every item."""

    def count(value: Any) -> Any:
        if isinstance(value, list | dict) and len(value) > limit:
            raise ValueError(f"{len(value):,} entries are more than the limit of {limit:,}")
        return value

    return BeforeValidator(count)


def _from_text(parse: Callable[[str], Any]) -> BeforeValidator:
    def read(value: Any) -> Any:
        # pydantic would take JSON's `true` for the number 1.
        return parse(str(value)) if isinstance(value, str | bool) else value

    return BeforeValidator(read)


def _in_largest_unit(units: dict[str, int]) -> PlainSerializer:
    """Writes a value back as a person would, and exactly."""

    def write(value: float) -> str:
        unit = next((unit for unit, scale in units.items() if value % scale == 0), [*units][-1])
        return f"{value / units[unit]:f}".rstrip("0").rstrip(".") + unit

    return PlainSerializer(write, when_used="json")


def _expand_path(path: Path) -> Path:
    expanded = Path(os.path.expandvars(os.path.expanduser(path)))
    if not expanded.is_absolute() or "\0" in str(expanded):
        raise ValueError(f"{printable(str(path))!r} is not a full path; start it with / or ~/")
    return expanded


def _as_list(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise ValueError('write a list like [a, b], or one item with a comma like ["a, b"]')
    return [value] if isinstance(value, str) else value


def _large_size(value: Any) -> Any:
    """`floor: 10` never means ten bytes, in YAML or in JSON."""
    size = parse_size(str(value)) if isinstance(value, str | bool) else value
    if isinstance(size, int | float) and 0 < size < MB and not str(value).strip()[-1].isalpha():
        shown = printable(str(value), 40)
        raise ValueError(f"{shown!r} needs a unit; write it like 500MB or 2.5GB")
    return size


def _share(text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        return float(number) / (100 if "%" in text else 1)
    except ValueError:
        raise ValueError("not a share; write it like 5% or 0.05") from None


def checked_command(text: str) -> str:
    if len(text) > MAX_COMMAND_LENGTH:
        raise ValueError(
            f"longer than the limit of {MAX_COMMAND_LENGTH:,} characters; use a script"
        )
    if NO_BREAK_SPACE in text:
        raise ValueError(f"the shell would not split its words; {PASTED_MEND}")
    return text


def _checked_pattern(pattern: Any) -> Any:
    if isinstance(pattern, str):
        if not 0 < len(pattern) <= MAX_PATTERN_LENGTH:
            raise ValueError(f"a pattern has from 1 to {MAX_PATTERN_LENGTH:,} characters")
        if "\b" in pattern:
            raise ValueError("in double quotes, \\b is a backspace; use single quotes, or \\\\b")
        searcher(pattern)
    return pattern


_TEXT_OR_NUMBER = WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "number"}]})

# Annotations: a choice in any letter case, and a list that may be given as its only item.
AnyCase = _from_text(lambda text: text.strip().lower())
OneOrMany = BeforeValidator(_as_list)

Pattern = Annotated[str, BeforeValidator(_checked_pattern)]

# Seconds. A JSON number is seconds too.
Duration = Annotated[
    float,
    Field(ge=0, le=3650 * DAY),
    _from_text(parse_duration),
    _in_largest_unit({"d": DAY, "h": HOUR, "m": MINUTE, "s": 1}),
    _TEXT_OR_NUMBER,
]
# Bytes.
_AS_SIZE = _in_largest_unit({"GB": GB, "MB": MB, "B": 1})
Size = Annotated[
    float, Field(ge=0, le=1e21), BeforeValidator(_large_size), _AS_SIZE, _TEXT_OR_NUMBER
]
OutputSize = Annotated[float, Field(ge=1, le=MB), _from_text(parse_size), _AS_SIZE, _TEXT_OR_NUMBER]
# 0 to 1, or a percentage.
Share = Annotated[
    float,
    Field(ge=0, le=1),
    _from_text(_share),
    _TEXT_OR_NUMBER,
]
TimeOfDay = Annotated[
    time,
    BeforeValidator(lambda value: parse_time_of_day(str(value))),
    PlainSerializer(lambda value: f"{value:%H:%M}", when_used="json"),
    WithJsonSchema({"type": "string"}),
]
FullPath = Annotated[Path, AfterValidator(_expand_path)]
ShellCommand = Annotated[str, Field(min_length=1), AfterValidator(checked_command)]
