"""A live table of the sessions."""

import sys
from contextlib import suppress

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json
from kairos_cli.session_rows import SessionRows
from kairos_core.home import Home
from kairos_core.resources import Resource


@click.command()
@click.option(
    "--sort",
    type=click.Choice([resource.value for resource in Resource], case_sensitive=False),
    default="cpu",
    show_default=True,
    help="What ranks the sessions and their commands.",
)
@click.option("--once", is_flag=True, help="Print the table and end, as when output is piped.")
@json_option
@with_home
def top(home: Home, sort: str, once: bool, as_json: bool) -> None:
    """Watch each session's use against its usual, live."""
    from kairos_cli.top_screen import Screen

    rows = SessionRows(home)
    screen = Screen(rows, Resource(sort))
    if as_json:
        print_json(screen.ranked(rows.read()))
    elif once or not (sys.stdout.isatty() and sys.stdin.isatty()):
        screen.print()
    else:
        with suppress(KeyboardInterrupt):
            screen.follow()
