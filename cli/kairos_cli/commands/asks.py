"""Asks, from both ends: the human who makes and reads them, and the agent that answers."""

import os
from typing import Any
from urllib.parse import quote

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json, print_line
from kairos_core.client import Client
from kairos_core.home import Home
from kairos_core.resources import Resource

session_option = click.option(
    "--session",
    envvar="KAIROS_SESSION",
    help="The session to speak for, when the command does not run inside it.",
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
    letters = Client(home).send("POST", "/api/v1/inbox", {"session": session, "pid": os.getpid()})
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
    body = {"text": " ".join(text), "session": session, "pid": os.getpid()}
    answered = Client(home).send("POST", f"/api/v1/asks/{quote(code, safe='')}/reply", body)
    if as_json:
        print_json(answered)
    else:
        click.echo(f"Recorded the reply to {answered['code']}.")


def _print_ask(one: dict[str, Any]) -> None:
    about = f" about {Resource(one['resource']).noun}" if one["resource"] else ""
    print_line(f"{one['code']} to {one['name']}{about}: {one['state']}", bold=True)
    print_line(f"  {one['sentence']} {one['recovery']}")
