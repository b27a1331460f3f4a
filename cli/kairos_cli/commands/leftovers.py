"""Listing what ended sessions left, and removing their temp folders."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from kairos_cli.clearing import get_consent, inspect, left_by
from kairos_cli.options import json_option, with_home, yes_option
from kairos_cli.output import print_json, print_line, print_table
from kairos_core.errors import KairosError
from kairos_core.findings import REMOVE_TEMP_FOLDERS, STOP_LEFTOVERS
from kairos_core.home import Home
from kairos_core.leftovers import Kind, Leftover, describe_totals
from kairos_core.units import format_duration, format_size

HEADER = ("SESSION", "KIND", "SIZE", "AGE", "WHAT", "NOTE")
MEASURING_SECONDS = 20
NEXT_STEPS = {
    Kind.PROCESS: f"`{STOP_LEFTOVERS}` stops the processes.",
    Kind.TEMP_FOLDER: f"`{REMOVE_TEMP_FOLDERS}` removes the temp folders.",
    Kind.WORKTREE: "Kairos never removes a worktree; `git worktree remove PATH` does.",
}


@click.command()
@click.argument("session", required=False)
@click.option("--remove-temp", is_flag=True, help="Remove the temp folders, after asking.")
@yes_option
@json_option
@with_home
def leftovers(home: Home, session: str | None, remove_temp: bool, yes: bool, as_json: bool) -> None:
    """List what ended sessions left running or on disk."""
    found = inspect(home, lambda inspector: inspector.leftovers(MEASURING_SECONDS, max_age=0))
    left = left_by(session, found)
    if remove_temp:
        _remove(home, [each for each in left if each.kind is Kind.TEMP_FOLDER], yes, as_json)
    elif as_json:
        print_json([asdict(each) for each in left])
    else:
        print_table(HEADER, map(_row, left), "Ended sessions have left nothing.")
        if left:
            click.echo()
            print_line(f"In all: {describe_totals(left)}.")
        for kind, step in NEXT_STEPS.items():
            if any(each.kind is kind and not each.spared for each in left):
                print_line(step)


def _row(left: Leftover) -> Sequence[object]:
    size = None if left.size_bytes is None else format_size(left.size_bytes)
    age = None if left.since is None else format_duration(max(0, time.time() - left.since))
    return left.name, left.kind.replace("_", " "), size, age, left.what, left.remarks


def _remove(home: Home, folders: Sequence[Leftover], yes: bool, as_json: bool) -> None:
    from kairos_exporter.inspection.removal import reasons_to_keep, remove_folder

    keep = reasons_to_keep(each.what for each in folders if not each.spared)
    for each in folders:
        if reason := each.spared or keep.get(each.what):
            print_line(f"Left alone: {each.what}, as {reason}.", err=True)
    agreed = [each for each in folders if not each.spared and each.what not in keep]
    outcomes = {}
    if agreed:
        question = f"Remove {describe_totals(agreed)} for good?"
        get_consent(HEADER, map(_row, agreed), question, yes, as_json)
        # The question may have waited for hours, and a session been resumed meanwhile.
        again = inspect(home, lambda inspector: inspector.leftovers(0, max_age=float("inf")))
        abandoned = {each.path for each in again if not each.spared}
        keep = reasons_to_keep(each.what for each in agreed)
        for each in agreed:
            reason = keep.get(each.what) if each.path in abandoned else "it is in use again"
            outcomes[each] = reason or remove_folder(Path(each.what)) or "removed"
    if as_json:
        print_json(
            [{"session": f.session, "path": f.path, "outcome": o} for f, o in outcomes.items()]
        )
    else:
        removed = [each for each, outcome in outcomes.items() if outcome == "removed"]
        print_line(f"Removed {describe_totals(removed) or 'nothing'}.")
    if failures := [f"{f.what} stays: {o}" for f, o in outcomes.items() if o != "removed"]:
        raise KairosError("\n".join(failures))
