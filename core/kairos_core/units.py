"""Sizes, durations and times of day: as people type them, and as people read them."""

import re
from datetime import time

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MB = 10**6
GB = 10**9

_SECONDS = {
    name: seconds
    for names, seconds in {
        "ms millisecond milliseconds": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": MINUTE,
        "h hr hrs hour hours": HOUR,
        "d day days": DAY,
        "w week weeks": WEEK,
    }.items()
    for name in names.split()
}
_BYTES = {"": 1, "b": 1, "byte": 1, "bytes": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in {"": 1000, "b": 1000, "i": 1024, "ib": 1024}.items()
}
_NUMBER = r"\d{1,20}(?:\.\d{0,20})?|\.\d{1,20}"
_DURATION_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_SIZE = re.compile(rf"((?:{_NUMBER})(?:e\+?\d\d?)?)\s*([a-z]*)")
_TIME_OF_DAY = re.compile(r"(\d\d?)(?:[:.h](\d\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?")


def parse_duration(text: str) -> float:
    """Seconds in `45s`, `6 h` or `1h30m`. A bare number is refused: its unit would be a guess."""
    cleaned = text.strip().lower()
    if cleaned == "0":
        return 0.0
    parts = _DURATION_PART.findall(cleaned)
    if not parts or _DURATION_PART.sub("", cleaned) or any(u not in _SECONDS for _, u in parts):
        raise ValueError(
            f"{_shown(text)} is not a duration; write it with a unit, like 45s, 10m or 6h"
        )
    return sum(float(number) * _SECONDS[unit] for number, unit in parts)


def parse_size(text: str) -> float:
    """Bytes in `2gb`, `500 MB` or `1 GiB`. GB is 10^9 bytes."""
    match = _SIZE.fullmatch(text.strip().lower())
    if not match or match[2] not in _BYTES:
        raise ValueError(f"{_shown(text)} is not a size; write it like 500MB or 2.5GB")
    return float(match[1]) * _BYTES[match[2]]


def parse_time_of_day(text: str) -> time:
    """The time in `23:00`, `7`, `11pm` or `midnight`."""
    cleaned = text.strip().lower()
    cleaned = {"midnight": "0", "24:00": "0", "noon": "12"}.get(cleaned, cleaned)
    if match := _TIME_OF_DAY.fullmatch(cleaned):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return time(hour % 12 + 12 * (half == "p") if half else hour, minute)
    raise ValueError(f"{_shown(text)} is not a time of day; write it like 23:00 or 11pm")


def _shown(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


def format_number(value: float) -> str:
    """Two significant digits below ten, none after the point above it."""
    if abs(value) >= 9.95:
        return f"{value:.0f}"
    return f"{value:.{1 if abs(value) >= 1 else 2}f}".rstrip("0").rstrip(".")


def format_size(size: float) -> str:
    for unit, scale in (("TB", 10**12), ("GB", GB), ("MB", MB), ("kB", 1000)):
        if abs(size) >= scale * 0.9995:
            return f"{format_number(size / scale)} {unit}"
    return f"{size:.0f} B"


def format_duration(seconds: float) -> str:
    for unit, scale in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
        # 90 minutes reads better than "2 hours", but an exact hour is "1 hour".
        if seconds >= 2 * scale or seconds == scale:
            return count_of(round(seconds / scale), unit)
    return count_of(round(seconds), "second")


def count_of(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
