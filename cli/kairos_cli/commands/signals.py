"""Stopping, pausing and resuming. The command itself sends the signals: no HTTP route can."""

import time
from collections.abc import Callable, Sequence
from signal import SIGCONT, SIGKILL, SIGTERM
from typing import TypeVar

import click

from kairos_cli.clearing import get_consent
from kairos_cli.options import json_option, with_home, yes_option
from kairos_cli.output import local_time, print_json, print_line
from kairos_cli.selection import select_targets
from kairos_core import pauses
from kairos_core.errors import KairosError, RefusedError
from kairos_core.home import Home
from kairos_core.signals import Target, is_running, send
from kairos_core.units import count_of, format_number, format_size, parse_duration

Process = TypeVar("Process", Target, pauses.Pause)

GONE = "already ended"
DENIED = "not permitted"


def _selecting(act: Callable[..., None]) -> click.Command:
    """Makes a command that chooses its processes as the other two do."""
    ended = "What ended sessions left running: all of them, or SESSION."
    meanings = (
        "SESSION is an id or a name. COMMAND is a program's name or a pid, and takes in all that"
        " it started."
    )
    for add in (
        with_home,
        json_option,
        yes_option,
        click.option("--leftovers", is_flag=True, help=ended),
        click.argument("command", required=False),
        click.argument("session", required=False),
    ):
        act = add(act)
    return click.command(epilog=meanings)(act)


@_selecting
@click.option(
    "--grace",
    default="5s",
    show_default=True,
    type=parse_duration,
    metavar="DURATION",
    help="How long a process has to end before it is killed.",
)
def stop(
    home: Home,
    session: str | None,
    command: str | None,
    leftovers: bool,
    grace: float,
    yes: bool,
    as_json: bool,
) -> None:
    """End a session, one of its commands, or leftovers."""
    targets = select_targets(home, session, command, leftovers)
    question = f"Stop {{}}, and kill any that still runs after {format_number(grace)} s?"
    agreed = _agree(targets, question, yes, as_json)
    outcomes = _each(agreed, _terminate, "stopped")
    asked = [target for target in agreed if outcomes[target] == "stopped"]
    stubborn = _outlasting(asked, grace)
    outcomes |= _each(stubborn, lambda t: send(t.pid, t.start, SIGKILL), "killed")
    _outlasting(stubborn, 1)
    _report(outcomes, as_json)


@_selecting
def pause(
    home: Home, session: str | None, command: str | None, leftovers: bool, yes: bool, as_json: bool
) -> None:
    """Freeze a session, one of its commands, or leftovers."""
    agreed = _agree(select_targets(home, session, command, leftovers), "Pause {}?", yes, as_json)
    pauses.forget_ended(home)
    _report(_each(agreed, lambda target: pauses.pause(home, target, "user"), "paused"), as_json)
    if agreed and not as_json:
        print_line(f"`{pauses.RESUME_ALL}` continues them.")
        if any(target.is_tool for target in agreed):
            print_line("If the session's terminal shows a shell prompt, then also type `fg` there.")


@_selecting
def resume(
    home: Home, session: str | None, command: str | None, leftovers: bool, yes: bool, as_json: bool
) -> None:
    """Continue what `kairos pause` or the brake paused.

    With no SESSION, all of it.
    """
    paused = pauses.still_paused(home)
    # An id is enough by itself, so the brake's own advice works whatever else is broken.
    if not (command or leftovers) and any(each.session == session for each in paused):
        paused = [each for each in paused if each.session == session]
    elif session or leftovers:
        wanted = {target.pid for target in select_targets(home, session, command, leftovers)}
        paused = [each for each in paused if each.pid in wanted]
    if paused:
        rows = [(p.name, p.pid, p.command, p.by, local_time(p.at)) for p in paused]
        question = f"Resume {_processes(len(paused))}?"
        get_consent(("SESSION", "PID", "COMMAND", "PAUSED BY", "AT"), rows, question, yes, as_json)
    # Children first: a parent that woke to find one stopped might take it for a stopped job.
    _report(_each(paused[::-1], lambda each: pauses.resume(home, each), "resumed"), as_json)


def _agree(targets: Sequence[Target], question: str, yes: bool, as_json: bool) -> list[Target]:
    for target in targets:
        if target.spared:
            line = f"Left alone: {target.command} (pid {target.pid}), as {target.spared}."
            print_line(line, err=True)
    if agreed := [target for target in targets if not target.spared]:
        header = ("SESSION", "PID", "COMMAND", "MEMORY")
        rows = [
            (
                t.name,
                t.pid,
                f"{t.command} (the session itself)" if t.is_tool else t.command,
                None if t.memory_bytes is None else format_size(t.memory_bytes),
            )
            for t in agreed
        ]
        get_consent(header, rows, question.format(_processes(len(agreed))), yes, as_json)
    elif targets:
        raise RefusedError("there is nothing here that Kairos may signal")
    return agreed


def _terminate(target: Target) -> bool:
    sent = send(target.pid, target.start, SIGTERM)
    # A paused process cannot act on the signal.
    send(target.pid, target.start, SIGCONT)
    return sent


def _outlasting(targets: list[Target], seconds: float) -> list[Target]:
    deadline = time.monotonic() + seconds
    while targets := [target for target in targets if is_running(target.pid, target.start)]:
        if time.monotonic() >= deadline:
            break
        time.sleep(0.02)
    return targets


def _each(
    processes: Sequence[Process], act: Callable[[Process], bool], done: str
) -> dict[Process, str]:
    outcomes = {}
    for process in processes:
        try:
            outcomes[process] = done if act(process) else GONE
        except PermissionError:
            outcomes[process] = DENIED
    return outcomes


def _report(outcomes: dict[Process, str], as_json: bool) -> None:
    results = list(outcomes.values())
    if as_json:
        print_json(
            [
                {"session": each.session, "pid": each.pid, "command": each.command, "outcome": end}
                for each, end in outcomes.items()
            ]
        )
    else:
        counts = [f"{_processes(results.count(end))} {end}" for end in dict.fromkeys(results)]
        print_line(f"{', '.join(counts)}." if counts else "There is nothing to do.")
    if denied := [str(each.pid) for each, end in outcomes.items() if end == DENIED]:
        raise KairosError(f"pid {', '.join(denied)} runs as another user; signal it as that user")


def _processes(count: int) -> str:
    return count_of(count, "process", "processes")
