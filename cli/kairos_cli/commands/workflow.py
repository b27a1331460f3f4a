"""Listing, trying and following workflows. All of it works with the daemon stopped."""

import math
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import local_time, print_json, print_line, print_table
from kairos_cli.workflow_runs import Run, Runs, open_runs
from kairos_core.errors import BadInputError, KairosError, UnavailableError
from kairos_core.home import Home
from kairos_core.units import count_of, format_duration

if TYPE_CHECKING:
    from kairos_responder.workflows.library import Shelf

LINES_WHILE_FOLLOWING = 10
COLOURS = {"succeeded": "green", "failed": "red", "interrupted": "red", "passed_over": "yellow"}

run_argument = click.argument("number", metavar="RUN", type=click.IntRange(0, 2**53))


@click.group()
def workflow() -> None:
    """List, run and follow recovery workflows."""


@workflow.command("list")
@json_option
@with_home
def list_workflows(home: Home, as_json: bool) -> None:
    """The workflows, and any file that cannot be used."""
    shelf = _shelf(home)
    listed = [
        {"name": name, **found.summary(), "file": str(shelf.files[name]), "error": None}
        for name, found in shelf.workflows.items()
    ]
    if as_json:
        broken = shelf.errors.items()
        print_json(listed + [{"name": p.stem, "file": str(p), "error": e} for p, e in broken])
        return
    rows = [(item["name"], item["trigger"] or "by hand", item["condition"]) for item in listed]
    empty = "None can run." if shelf.errors else f"None yet; write them in {home.workflows}."
    print_table(("NAME", "TRIGGER", "CONDITION"), rows, empty)
    for line in "\n".join(shelf.errors.values()).splitlines():
        print_line(line, fg="red", err=True)


@workflow.command("run")
@click.argument("name")
@click.option("--alert", multiple=True, metavar="FIELD=VALUE", help="A field of a sample alert.")
@click.option("--dry-run", is_flag=True, help="Show the steps, and run none.")
@json_option
@with_home
def run_workflow(home: Home, name: str, alert: Sequence[str], dry_run: bool, as_json: bool) -> None:
    """Run a workflow now, and wait for its end. Ctrl-C cancels it."""
    if not all("=" in field for field in alert):
        raise BadInputError("write each field of the alert like --alert job=backup")
    fields = {k.removeprefix("alert."): v for k, v in (field.split("=", 1) for field in alert)}
    if dry_run:
        _rehearse(home, name, fields, as_json)
    else:
        _follow(home, lambda runs: runs.start(name, fields), as_json)


@workflow.command("runs")
@click.argument("name", required=False)
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@json_option
@with_home
def list_runs(home: Home, name: str | None, limit: int, as_json: bool) -> None:
    """The latest runs, of one workflow or of all."""
    runs = open_runs(home).latest(name, limit)
    if as_json:
        print_json(runs)
        return
    rows = (
        (r["id"], r["workflow"], local_time(r["created_at"]), r["trigger"], r["state"], r["reason"])
        for r in runs
    )
    print_table(("RUN", "WORKFLOW", "STARTED", "BY", "STATE", "WHY"), rows, "No runs yet.")


@workflow.command("show")
@run_argument
@json_option
@with_home
def show_run(home: Home, number: int, as_json: bool) -> None:
    """A run's steps, with their output."""
    run = open_runs(home).show(number)
    if as_json:
        print_json(run)
        return
    _print_heading(run)
    for step in run["steps"]:
        _print_step(step)
    print_line(_outcome(run), fg=COLOURS.get(run["state"]))


@workflow.command("resume")
@run_argument
@json_option
@with_home
def resume_run(home: Home, number: int, as_json: bool) -> None:
    """Go on from the step where a run stopped, and wait for its end."""
    _follow(home, lambda runs: runs.resume(number), as_json)


@workflow.command("cancel")
@run_argument
@json_option
@with_home
def cancel_run(home: Home, number: int, as_json: bool) -> None:
    """End a run, and the processes of its step."""
    run = open_runs(home).cancel(number)
    if as_json:
        print_json(run)
    else:
        print_line(f"Run {number} is cancelled; `kairos workflow resume {number}` goes on with it.")


def _shelf(home: Home) -> "Shelf":
    from kairos_core.settings.store import SettingsStore
    from kairos_responder.workflows.library import Library

    return Library(home, SettingsStore(home)).current()


def _rehearse(home: Home, name: str, alert: Mapping[str, str], as_json: bool) -> None:
    from kairos_responder.workflows.rehearsal import rehearse

    rehearsal = rehearse(_shelf(home).find(name), alert)
    if as_json:
        print_json(asdict(rehearsal))
        return
    print_line(f"Dry run of {rehearsal.workflow}: nothing is run or sent.", bold=True)
    if rehearsal.triggered is not None:
        print_line(f"This alert would {'' if rehearsal.triggered else 'not '}start it.")
    width = max(len(step.path) for step in rehearsal.steps)
    for step in rehearsal.steps:
        for index, line in enumerate(step.action.splitlines()):
            click.echo(f"{'' if index else step.path:{width}}  ", nl=False)
            print_line(line)


def _follow(home: Home, begin: Callable[[Runs], Run], as_json: bool) -> None:
    runs = open_runs(home)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    since, run = time.time(), begin(runs)
    if not as_json:
        _print_heading(run)
    try:
        run = _wait(runs, run, math.inf if as_json else since)
    except KeyboardInterrupt:
        run = runs.cancel(run["id"])
    except UnavailableError as error:
        raise KairosError(f"{error}\nrun {run['id']} is saved, and waits for Kairos") from None
    if as_json:
        print_json(run)
    else:
        print_line(_outcome(run), fg=COLOURS.get(run["state"]))
    sys.exit(run["state"] != "succeeded")


def _wait(runs: Runs, run: Run, since: float) -> Run:
    """Prints the steps that end after `since`, and the waits."""
    shown: set[object] = set()
    pause = 0.01
    while run["ended_at"] is None:
        runs.tend(run)
        time.sleep(pause)
        run, pause = runs.show(run["id"]), min(0.5, pause * 1.3)
        for step in run["steps"]:
            key = (step["path"], step["attempts"])
            if (step["ended_at"] or 0) > since and key not in shown:
                shown.add(key)
                _print_step(step, LINES_WHILE_FOLLOWING)
        if run["state"] == "waiting" and run["wake_at"] > since and run["reason"] not in shown:
            shown.add(run["reason"])
            print_line(f"  {run['reason']}", dim=True)
    runs.tend(run)
    return run


def _print_heading(run: Run) -> None:
    cause = f", for {run['title']}" if run["title"] else ""
    print_line(f"Run {run['id']} of {run['workflow']}{cause}", bold=True)


def _print_step(step: Mapping[str, Any], most_lines: int = sys.maxsize) -> None:
    seconds = (step["ended_at"] or 0) - step["started_at"]
    details = [
        seconds >= 1 and format_duration(seconds),
        step["attempts"] > 1 and count_of(step["attempts"], "attempt"),
        step["cost"] and f"${step['cost']:.4f}",
        step["truncated"] and "only the end of its output is kept",
        step["failure"],
    ]
    state = step["state"].replace("_", " ")
    line = f"  {step['path']} {step['name'] or step['kind']}: {state}"
    print_line(", ".join(filter(None, [line, *details])), fg=COLOURS.get(step["state"]))
    for text in (step["output"], step["errors"]):
        for line in text.splitlines()[-most_lines:]:
            print_line(f"      {line}")


def _outcome(run: Run) -> str:
    sentence = ": ".join(filter(None, [run["state"].capitalize(), run["reason"]])) + "."
    if run["state"] in ("failed", "interrupted", "cancelled"):
        return f"{sentence} Go on with `kairos workflow resume {run['id']}`."
    return sentence
