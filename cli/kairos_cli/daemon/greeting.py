"""What `kairos up` prints: the sessions that it found, and where to look next."""

import shutil
import sys
from collections.abc import Sequence

import click

from kairos_cli.daemon.launch import Launch
from kairos_cli.output import NO_SESSIONS, print_line, print_table
from kairos_core.sessions import Session
from kairos_core.units import count_of

NEXT_STEPS = {
    "kairos open": "the pages, signed in",
    "kairos top": "each session's use, live",
    "kairos doctor": "what works here and what does not",
    "kairos demo": "a staged incident, from start to end",
}


def greet(launch: Launch, sessions: Sequence[Session]) -> None:
    if len(launch.parts) == 1:
        print_line(f"Kairos ({launch.parts[0]} only) is running at {launch.running.url}", bold=True)
        return
    observing = ", observing only: it sends nothing and does nothing" if launch.observe else ""
    print_line(f"Kairos is running at {launch.running.url}{observing}", bold=True)
    live = sorted((s for s in sessions if s.ended_at is None), key=lambda s: s.name)
    click.echo(f"\nWatching {count_of(len(live), 'session')}:" if live else "")
    rows = ((s.name, s.tool, s.pid, s.folder) for s in live)
    print_table(("NAME", "TOOL", "PID", "FOLDER"), rows, NO_SESSIONS)
    click.echo("\nNext, in another terminal:")
    program = _program()
    for command, purpose in NEXT_STEPS.items():
        click.echo(f"  {command.replace('kairos', program):{len(program) + 9}} {purpose}")
    click.echo("Ctrl-C stops it.")


def _program() -> str:
    """How to call Kairos from a shell: after `make run` it is not on the PATH."""
    return "kairos" if shutil.which("kairos") or sys.argv[0].endswith(".py") else sys.argv[0]
