"""The summary on demand, and trying the channels."""

from typing import Any

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json, print_line, print_table
from kairos_core.client import Client
from kairos_core.errors import BadInputError, KairosError
from kairos_core.home import Home
from kairos_core.running import find_running

# Above the longest that one attempt on a channel may be set to take.
PATIENCE = 120


@click.command()
@click.option("--send", is_flag=True, help="Deliver it now, in quiet hours too.")
@json_option
@with_home
def summary(home: Home, send: bool, as_json: bool) -> None:
    """Show what waits for the morning summary."""
    client = Client(home, timeout=PATIENCE)
    found = client.send("POST", "/api/v1/summary") if send else client.get("/api/v1/summary")
    anything = found["needs_you"] or found["cleared"] or found["patterns"]
    if as_json:
        print_json(found)
    else:
        print_line(found["title"], bold=True)
        for line in found["body"].splitlines():
            print_line(line)
        if found["sent_to"]:
            print_line(f"Sent to {', '.join(found['sent_to'])}.")
    if late := ", ".join(found["undelivered"]):
        raise KairosError(f"not yet delivered to {late}; Kairos keeps trying. See `kairos doctor`")
    if send and anything and not found["sent_to"]:
        raise KairosError("no channel takes the summary; give one the severity high or medium")


@click.command()
@click.argument("channel", required=False)
@click.option("--test", is_flag=True, help="Send a test message now.")
@json_option
@with_home
def notify(home: Home, channel: str | None, test: bool, as_json: bool) -> None:
    """Send a test message on every channel, or on one."""
    if not test:
        raise BadInputError("pass --test to send a test message")
    # The daemon's own answer counts most: as a service it may lack the terminal's desktop.
    if find_running(home):
        body = {"channel": channel}
        trials = Client(home, timeout=PATIENCE).send("POST", "/api/v1/channel-tests", body)
    else:
        trials = _try_here(home, channel)
    if as_json:
        print_json(trials)
    else:
        rows = ((t["channel"], t["service"], t["error"] or "sent") for t in trials)
        print_table(("CHANNEL", "KIND", "RESULT"), rows, "")
    if failed := ", ".join(trial["channel"] for trial in trials if not trial["ok"]):
        raise KairosError(f"the test did not reach {failed}; see `channels` in kairos.yaml")


def _try_here(home: Home, channel: str | None) -> list[dict[str, Any]]:
    from kairos_core.settings.store import load_settings
    from kairos_responder.notify.health import try_channels

    return [vars(trial) for trial in try_channels(home, load_settings(home), channel)]
