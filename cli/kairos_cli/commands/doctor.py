"""`kairos doctor`."""

from itertools import groupby

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import print_json, print_line
from kairos_core.home import Home

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@json_option
@with_home
def doctor(home: Home, as_json: bool) -> None:
    """Say what works here, what does not, and how to mend it."""
    from kairos_cli.checkup import check_everything
    from kairos_core.wire import to_json

    checks = check_everything(home)
    if as_json:
        print_json(to_json(checks))
        return
    for area, lines in groupby(checks, lambda check: check.area.lower()):
        print_line(area.capitalize(), bold=True)
        for check in lines:
            click.secho(f"  {check.status:9}", fg=COLOURS[check.status], nl=False)
            print_line(f"{check.subject}: {check.finding}")
            if check.mend:
                print_line(f"{'':11}To mend: {check.mend}", dim=True)
