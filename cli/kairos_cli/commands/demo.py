"""`kairos demo`. Each line is printed when the daemon's own API shows that it has happened."""

import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from kairos_cli.output import print_line
from kairos_core.errors import KairosError, UnavailableError
from kairos_core.resources import Resource
from kairos_core.units import format_size

if TYPE_CHECKING:
    from kairos_cli.demo.stage import Stage

STAGE_SECONDS = 45
POLL_SECONDS = 0.2


@click.command()
def demo() -> None:
    """Stage a real incident with a scripted stand-in agent."""
    from kairos_cli.demo.stage import set_stage

    # As for Ctrl-C, unwind, so that the scratch files and processes go too.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    click.echo("A scripted stand-in, not a real agent, is about to write real files in a scratch")
    click.echo(
        "folder. Kairos's windows are cut from minutes to seconds; it sees no other session.\n"
    )
    with set_stage() as stage:
        _Narrator(stage).tell()


class _Narrator:
    def __init__(self, stage: "Stage") -> None:
        self._stage = stage
        self._began = time.monotonic()

    def tell(self) -> None:
        self._stage.start_kairos()
        self._wait("Kairos to start", lambda: self._stage.client.get("/healthz"))
        self._say("Started", "the exporter, the rules and the responder, in a scratch home")
        self._stage.start_stand_in()
        session = self._first("sessions", "the stand-in's writes", lambda s: s["use"]["disk"])
        writing = Resource.DISK.describe(session["use"]["disk"])
        self._say(
            "Measured",
            f"{session['name']} (pid {session['pid']}) writes {writing}; Kairos learns its usual",
        )
        ask = self._first("asks", "the ask", lambda ask: ask["resource"] == Resource.DISK)
        alert = self._first("alerts", "the alert", lambda alert: alert["id"] == ask["alert"])
        self._say("Unusual", alert["title"])
        self._say("Asked", *ask["text"].splitlines())
        ask = self._first("asks", "the reply", lambda ask: ask["reply"])
        self._say("Answered", f"“{ask['reply']}”")
        ask = self._first("asks", "recovery", lambda ask: ask["recovered_at"])
        self._say("Checked", "measured again: its writes are back to normal")
        freed = ask["freed_bytes"]
        self._say(
            "Freed", f"{format_size(freed)} freed since the ask" if freed else "not measurable"
        )

    def _first(self, listing: str, what: str, wanted: Callable[[Any], object]) -> Any:
        def find() -> Any:
            return next(filter(wanted, self._stage.client.get(f"/api/v1/{listing}")), None)

        return self._wait(what, find)

    def _wait(self, what: str, find: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + STAGE_SECONDS
        while time.monotonic() < deadline:
            self._stage.check_running()
            with suppress(UnavailableError):
                if found := find():
                    return found
            time.sleep(POLL_SECONDS)
        raise KairosError(f"the demo gave up waiting for {what}; `kairos doctor` may say why")

    def _say(self, stage: str, first: str, *rest: str) -> None:
        click.echo(f"{time.monotonic() - self._began:4.0f}s  ", nl=False)
        click.secho(f"{stage:10}", bold=True, nl=False)
        print_line(first)
        for line in rest:
            for part in click.wrap_text(line, 80).splitlines():
                print_line(f"{'':17}{part}", dim=True)
