"""The templates' filters. Times are in the zone of the quiet hours, as they are in messages."""

import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from flask import g
from markupsafe import Markup, escape

from kairos_core.resources import Resource
from kairos_core.units import count_of, format_duration, format_size

UNKNOWN = "\N{EN DASH}"
SEVERITY_NAMES = {"critical": "Critical", "high": "Alert", "medium": "Glance", "low": "Low"}
RESOURCE_NAMES = {"cpu": "CPU", "memory": "Memory", "disk": "Disk writes", "network": "Network"}


def clock(moment: float) -> str:
    """14:20 today, Mon 14:20 within the week, and with the date otherwise."""
    then, today = datetime.fromtimestamp(moment, g.zone), datetime.fromtimestamp(g.now, g.zone)
    days = abs((then.date() - today.date()).days)
    return (
        f"{then:%H:%M}" if not days else f"{then:%a %H:%M}" if days < 6 else f"{then:%d %b %H:%M}"
    )


def away(moment: float) -> str:
    """How far from now, in either direction."""
    seconds = abs(g.now - moment)
    return format_duration(round(seconds / 60) * 60) if seconds >= 60 else "under a minute"


def level(value: float | None, resource: Resource) -> str:
    return UNKNOWN if value is None else resource.describe(value)


def size(value: float | None) -> str:
    return UNKNOWN if value is None else format_size(value)


def prose(text: str) -> Markup:
    """Escapes all of it, then sets what stands in backticks as code."""
    return Markup(re.sub(r"`([^`\n]{1,200})`", r"<code>\1</code>", str(escape(text))))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")


def home_folder(path: str) -> str:
    home = str(Path.home())
    return "~" + path.removeprefix(home) if f"{path}/".startswith(f"{home}/") else path


def session_page(session: str) -> str:
    return f"/sessions/{quote(session, safe='', errors='replace')}"


FILTERS: dict[str, Callable[..., Any]] = {
    "clock": clock,
    "away": away,
    "level": level,
    "size": size,
    "prose": prose,
    "sentence": sentence,
    "home_folder": home_folder,
    "session_page": session_page,
    "duration": format_duration,
    "took": lambda seconds: format_duration(seconds) if seconds >= 1 else "under a second",
    "count_of": count_of,
    "severity_name": SEVERITY_NAMES.get,
    "resource_name": RESOURCE_NAMES.get,
    "tool_name": lambda tool: "kairos run" if tool == "run" else tool,
    "words": lambda name: name.replace("_", " ").capitalize(),
}
