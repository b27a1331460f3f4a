"""Printing for terminals. Every cell may be untrusted, and stays text."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import Any

import click

from kairos_core.text import printable

UNKNOWN = "-"
NO_SESSIONS = "No sessions. Agents are found as they start; `kairos run -- COMMAND` makes one too."


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_line(text: str, **style: Any) -> None:
    indent = " " * (len(text) - len(text.lstrip(" ")))
    click.secho(indent + printable(text, 4000), **style)


def print_error(error: Exception) -> None:
    for line in str(error).splitlines():
        print_line(f"kairos: {line}", err=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """Plain columns: importing and running rich would take longer than the whole command."""
    cells = [[UNKNOWN if c is None else printable(str(c), 600) for c in row] for row in rows]
    if not cells:
        click.echo(empty)
        return
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    head, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *cells))
    click.secho(head, bold=True)
    click.echo("\n".join(body))


def local_time(moment: float) -> str:
    """14:20 today, and with the date on any other day."""
    then = time.localtime(moment)
    return time.strftime("%H:%M" if then[:3] == time.localtime()[:3] else "%d %b %H:%M", then)
