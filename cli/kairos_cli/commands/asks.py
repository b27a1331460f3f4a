"""Asks, from both ends: the human who makes and reads them, and the agent that answers."""

import os
from typing import Any

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json, print_line
from kairos_core.client import Client
from kairos_core.errors import BadInputError
from kairos_core.home import Home
from kairos_core.resources import Resource

session_option = click.option(
    "--session", help="The session to speak for, when the command does not run inside it."
)


@click.command()
@json_option
@with_home
def asks(home: Home, as_json: bool) -> None:
    """List the asks, newest first, with their replies."""
    found = Client(home).get_all("/api/v1/asks")
    if as_json:
        print_json(found)
    elif not found:
        click.echo("No session has been asked anything.")
    else:
        for one in found:
            _print_ask(one)


@click.command()
@click.argument("session")
@click.option(
    "--resource",
    type=click.Choice([resource.value for resource in Resource], case_sensitive=False),
    help="Ask about this alone.",
)
@json_option
@with_home
def ask(home: Home, session: str, resource: str | None, as_json: bool) -> None:
    """Ask a session, by id or name, to clean up."""
    made = Client(home).send("POST", "/api/v1/asks", {"session": session, "resource": resource})
    (print_json if as_json else _print_ask)(made)


@click.command()
@session_option
@json_option
@with_home
def inbox(home: Home, session: str | None, as_json: bool) -> None:
    """For an agent: read this session's asks."""
    letters = Client(home).send("POST", "/api/v1/inbox", _caller(session))
    if as_json:
        print_json(letters)
        return
    for line in "\n\n".join(letter["text"] for letter in letters).splitlines() or ["No asks."]:
        print_line(line)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("code")
@click.argument("text", nargs=-1, required=True)
@session_option
@json_option
@with_home
def reply(home: Home, code: str, text: tuple[str, ...], session: str | None, as_json: bool) -> None:
    """For an agent: answer an ask in one line."""
    if not (code.isascii() and code.isalnum()):
        raise BadInputError("give the ask's code and then the reply: `kairos reply K7Q2 TEXT`")
    body = {"text": " ".join(text), **_caller(session)}
    answered = Client(home).send("POST", f"/api/v1/asks/{code}/reply", body)
    if as_json:
        print_json(answered)
    else:
        click.echo(f"Recorded the reply to {answered['code']}.")


def _caller(session: str | None) -> dict[str, Any]:
    from kairos_core.agents.kairos_run import SESSION_VARIABLE

    return {"session": session, "pid": os.getpid(), "marker": os.environ.get(SESSION_VARIABLE)}


def _print_ask(one: dict[str, Any]) -> None:
    about = f" about {Resource(one['resource']).noun}" if one["resource"] else ""
    print_line(f"{one['code']} to {one['name']}{about}: {one['state']}", bold=True)
    print_line(f"  {one['sentence']} {one['recovery']}")
