"""Listing alerts, and asking not to be told of them."""

import re
from typing import Any

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import local_time, print_json, print_line, print_table
from kairos_core.client import Client
from kairos_core.errors import BadInputError
from kairos_core.home import Home
from kairos_core.units import count_of, parse_duration

TARGETS = ("alert", "session", "project", "rule")


@click.command()
@click.option("--all", "everything", is_flag=True, help="Also those that have ended.")
@json_option
@with_home
def alerts(home: Home, everything: bool, as_json: bool) -> None:
    """List alerts, and why you were or were not told."""
    found = Client(home).get_all("/api/v1/alerts", state="all" if everything else "firing")
    if as_json:
        print_json(found)
        return
    rows = (
        (a["id"], a["severity"], a["state"], local_time(a["starts_at"]), a["title"], a["decision"])
        for a in found
    )
    empty = "No alerts." if everything else "No alerts are firing."
    print_table(("ID", "SEVERITY", "STATE", "SINCE", "ALERT", "DECISION"), rows, empty)


@click.command()
@click.argument("wanted", nargs=-1, metavar="[ALERT]...")
@click.option("--all", "everything", is_flag=True, help="Every alert that is firing.")
@json_option
@with_home
def ack(home: Home, wanted: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Hear no more of an alert, by id or name, until it ends."""
    if bool(wanted) == everything:
        raise BadInputError("name an alert by its id or name (see `kairos alerts`), or pass --all")
    body = {"all": True} if everything else {"alerts": wanted}
    acknowledged = Client(home).send("POST", "/api/v1/acknowledgements", body)
    if as_json:
        print_json(acknowledged)
    else:
        print_line(f"Acknowledged {count_of(len(acknowledged), 'alert')}.")


@click.command()
@click.argument("alert", required=False)
@click.option("--session", metavar="SESSION", help="A session's alerts, by id or name.")
@click.option("--project", metavar="PROJECT", help="A project's alerts.")
@click.option("--rule", metavar="RULE", help="A rule's or a watch's alerts, such as leak.")
@click.option("--all", "everything", is_flag=True, help="Everything, critical alerts too.")
@click.option("--for", "duration", default="1h", show_default=True, metavar="DURATION")
@click.option("--list", "listing", is_flag=True, help="List the mutes; also with no arguments.")
@click.option("--end", type=click.IntRange(0, 2**62), metavar="ID", help="End a mute now.")
@json_option
@with_home
def mute(
    home: Home,
    everything: bool,
    duration: str,
    listing: bool,
    end: int | None,
    as_json: bool,
    **targets: str | None,
) -> None:
    """Silence an alert, a session, a project, a rule or everything for a time.

    ALERT is an id or a name. Sessions are still asked, and workflows still run.
    """
    client = Client(home)
    named = {target: name for target, name in targets.items() if name is not None}
    if sum(map(bool, (named, everything, listing, end is not None))) > 1:
        raise BadInputError("give only one of: what to mute, --all, --list, --end")
    if re.fullmatch(r"\d+[smhd]|all|everything", named.get("alert", "")):
        raise BadInputError("to mute everything, write `kairos mute --all --for 2h`")
    if named or everything:
        try:
            body = named | {"all": everything, "duration": parse_duration(duration)}
        except ValueError as error:
            raise BadInputError(f"--for: {error}") from None
        _print_new_mute(client.send("POST", "/api/v1/mutes", body), as_json)
        return
    source = click.get_current_context().get_parameter_source("duration")
    if source is not click.core.ParameterSource.DEFAULT:
        raise BadInputError("name what to mute: an alert, --session, --project, --rule or --all")
    if end is not None:
        client.request("DELETE", f"/api/v1/mutes/{end}")
    mutes = client.get_all("/api/v1/mutes")
    if as_json:
        print_json(mutes)
        return
    rows = ((m["id"], _subject(m), local_time(m["ends_at"])) for m in mutes)
    print_table(("ID", "MUTED", "UNTIL"), rows, "Nothing is muted.")


def _print_new_mute(made: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(made)
        return
    print_line(
        f"Muted {_subject(made)} until {local_time(made['ends_at'])}, which covers"
        f" {count_of(made['firing'], 'firing alert')}."
        f" Undo it with `kairos mute --end {made['id']}`."
    )


def _subject(found: dict[str, Any]) -> str:
    return ", ".join(f"{t} {found[t]}" for t in TARGETS if found[t]) or "everything"
