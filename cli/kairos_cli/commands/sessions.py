"""`kairos sessions`."""

from typing import Any

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import NO_SESSIONS, print_json, print_table
from kairos_cli.session_rows import SessionRows
from kairos_core.home import Home
from kairos_core.resources import Resource

HEADER = ("NAME", "TOOL", "PID", "CPU", "MEMORY", "DISK", "NETWORK", "ID", "")


@click.command()
@json_option
@with_home
def sessions(home: Home, as_json: bool) -> None:
    """List the sessions, with or without the daemon."""
    rows = SessionRows(home).read()
    if as_json:
        print_json(rows)
    else:
        print_table(HEADER, map(_cells, rows), NO_SESSIONS)


def _cells(row: dict[str, Any]) -> list[object]:
    use = (None if row["use"][r] is None else r.describe(row["use"][r]) for r in Resource)
    remarks = (
        row["ended_at"] and "ended, with processes left",
        row["shared"] and "shared daemon",
        row["alert"] and row["alert"]["title"],
    )
    return [row["name"], row["tool"], row["pid"], *use, row["id"], "; ".join(filter(None, remarks))]
