"""Showing why the rules do or do not fire."""

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json, print_table
from kairos_core.client import Client
from kairos_core.errors import NotFoundError
from kairos_core.home import Home
from kairos_core.text import printable, suggestion


@click.command()
@click.argument("session")
@json_option
@with_home
def explain(home: Home, session: str, as_json: bool) -> None:
    """Show each rule's figures for a session, by id or name."""
    client = Client(home, "rules")
    # The last seen come first, so a name means the live session that bears it.
    known = client.get("/rules/v1/recorded")
    matches = [each for each in known if session in (each["session"], each["name"])] or [
        each for each in known if each["name"].casefold() == session.casefold()
    ]
    if not matches:
        mend = suggestion(session, dict.fromkeys(each["name"] for each in known))
        raise NotFoundError(f"no session is called {printable(session)!r}; {mend}")
    found = client.get("/rules/v1/explain", session=matches[0]["session"])
    if as_json:
        print_json(found)
        return
    print_table(
        ("RESOURCE", "RULE", "STATE", "WHY"),
        ((each["resource"], each["rule"], each["state"], each["sentence"]) for each in found),
        "There is nothing to judge yet.",
    )
