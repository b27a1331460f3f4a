"""Making, and undoing, the change that a tool needs to take asks."""

import os
import sys
from typing import TYPE_CHECKING

import click

from kairos_cli.options import json_option, with_home, yes_option
from kairos_cli.output import print_json, print_line
from kairos_core.errors import BadInputError, KairosError, NotFoundError
from kairos_core.home import Home
from kairos_core.text import printable, suggestion

if TYPE_CHECKING:
    from kairos_core.agents.connecting.changes import Change
    from kairos_core.agents.connecting.tools import Connection

DIFF_COLOURS = {"+": "green", "-": "red"}


@click.command()
@click.argument("tool", required=False)
@click.option(
    "--without-approval",
    is_flag=True,
    help="Have Claude Code deliver every local message unasked. Shows first what that admits.",
)
@yes_option
@json_option
@with_home
def connect(home: Home, tool: str | None, without_approval: bool, yes: bool, as_json: bool) -> None:
    """Show, then make, the change that a tool needs to take asks.

    TOOL is claude-code, codex, gemini or opencode. Without it, list how each takes asks.
    """
    if tool is None:
        return _list(home, as_json)
    if as_json:
        raise BadInputError("--json goes with the list: `kairos connect --json`")
    name, known = _connection(tool)
    if without_approval and not known.loosens_approval:
        raise BadInputError(f"{known.title} holds no ask for approval; drop --without-approval")
    print_line(f"{known.title}: {known.route}")
    if known.loosens_approval and not without_approval:
        return print_line(
            f"Delivery without approval is on; `kairos disconnect {name}` undoes it."
            if known.is_made(home, os.environ)
            else f"Nothing to change, unless you choose `kairos connect {name} --without-approval`."
        )
    change = known.plan(home, os.environ)
    print_line(known.adds)
    _make(change, yes)
    done = f"{change.path} is already set." if change.is_empty else "Connected."
    return print_line(f"{done} {known.afterwards} `kairos disconnect {name}` undoes it.")


@click.command()
@click.argument("tool")
@yes_option
@with_home
def disconnect(home: Home, tool: str, yes: bool) -> None:
    """Undo what `connect` changed in a tool's settings."""
    change = _connection(tool)[1].plan(home, os.environ, undo=True)
    _make(change, yes)
    print_line(f"{change.path} holds no change by Kairos." if change.is_empty else "Disconnected.")


def _connection(tool: str) -> "tuple[str, Connection]":
    from kairos_core.agents.connecting.tools import CONNECTIONS

    wanted = "-".join(tool.lower().replace("_", " ").split())
    name = {"claude": "claude-code", "gemini-cli": "gemini"}.get(wanted, wanted)
    if name not in CONNECTIONS:
        raise NotFoundError(
            f"Kairos has no connection for {printable(tool)!r}; {suggestion(tool, CONNECTIONS)}\n"
            "any other tool can read its asks with `kairos inbox`"
        )
    return name, CONNECTIONS[name]


def _make(change: "Change", yes: bool) -> None:
    if not change.is_empty:
        click.echo()
        for line in change.diff():
            text = line[1:].expandtabs(2)
            indent = " " * (len(text) - len(text.lstrip()))
            click.secho(line[0] + indent + printable(text, 4000), fg=DIFF_COLOURS.get(line[0]))
        click.echo()
        if not yes and not _agrees():
            raise KairosError("nothing was changed")
    change.make()


def _agrees() -> bool:
    try:
        return click.confirm("Make this change?")
    except click.Abort:
        click.echo()
        if sys.stdin.isatty():
            return False
        raise KairosError("nothing was changed; run it in a terminal, or add --yes") from None


def _list(home: Home, as_json: bool) -> None:
    from dataclasses import asdict

    from kairos_core.agents.connecting.tools import deliveries

    found = deliveries(home)
    if as_json:
        return print_json([asdict(delivery) for delivery in found])
    for delivery in found:
        print_line(f"{delivery.title}{' (connected)' if delivery.connected else ''}", bold=True)
        print_line(f"  {delivery.route}")
        if not delivery.connected:
            print_line(f"  To see what connecting adds: {delivery.command}")
    return None
