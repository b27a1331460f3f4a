"""What `kairos top` draws."""

import os
import select
import sys
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from kairos_cli.output import NO_SESSIONS, UNKNOWN
from kairos_cli.session_rows import Row, SessionRows
from kairos_core.errors import UnavailableError
from kairos_core.evidence import Command
from kairos_core.resources import Resource
from kairos_core.text import printable
from kairos_core.units import count_of, format_number

REFRESH_SECONDS = 2
COMMANDS_SHOWN = 3
# A pipe has no width of its own.
PIPED_WIDTH = 200
_HEADINGS = {"cpu": "CPU cores", "memory": "Memory", "disk": "Disk writes", "network": "Network"}
_KEYS = {resource[0]: resource for resource in Resource}
# The end of input and Ctrl-D leave too.
_LEAVING = ("q", "", "\x04")


class Screen:
    def __init__(self, rows: SessionRows, order: Resource) -> None:
        self._rows = rows
        self._order = order
        self._console = Console(width=None if sys.stdout.isatty() else PIPED_WIDTH)

    def ranked(self, rows: list[Row]) -> list[Row]:
        return sorted(rows, key=lambda row: -(row["use"][self._order] or 0))

    def print(self) -> None:
        self._console.print(self._draw(self._rows.read()))

    def follow(self) -> None:
        rows, trouble = self._rows.read(), ""
        with _single_keys(), Live(console=self._console, screen=True, auto_refresh=False) as live:
            while True:
                keys = f"{time.strftime('%H:%M:%S')}   sort: c, m, d, n   leave: q   {trouble}"
                live.update(Group(Text(keys, "dim"), self._draw(rows)), refresh=True)
                if select.select([sys.stdin], [], [], REFRESH_SECONDS)[0]:
                    key = os.read(sys.stdin.fileno(), 1).decode("latin-1").lower()
                    if key in _LEAVING:
                        return
                    self._order = _KEYS.get(key, self._order)
                    continue
                try:
                    rows, trouble = self._rows.read(), ""
                except UnavailableError as error:
                    trouble = printable(f"Not current: {error}")

    def _draw(self, rows: list[Row]) -> Group:
        note = (
            "Under each figure is the session's usual, once it has one."
            if self._rows.from_daemon
            else "Kairos is not running, so there are no usuals or asks; start it with `kairos up`."
        )
        if not rows:
            return Group(Text(NO_SESSIONS))
        table = Table(box=None, pad_edge=False)
        table.add_column("Session", no_wrap=True, max_width=24)
        for resource in Resource:
            style = "reverse" if resource is self._order else ""
            table.add_column(Text(_HEADINGS[resource], style), justify="right", no_wrap=True)
        table.add_column("Largest commands, and ask", overflow="fold")
        for row in self.ranked(rows):
            uses = (_use(row, resource) for resource in Resource)
            table.add_row(_who(row), *uses, Text("\n").join([self._commands(row), *_ask(row)]))
        return Group(table, Text(note, "dim"))

    def _commands(self, row: Row) -> Text:
        commands = sorted(
            (Command(**c) for c in row["commands"]), key=lambda c: -c.level(self._order)
        )
        return Text(", ".join(map(self._command, commands[:COMMANDS_SHOWN])))

    def _command(self, command: Command) -> str:
        level = command.level(self._order)
        details = [
            count_of(len(command.pids), "process", "processes") if len(command.pids) > 1 else "",
            self._order.describe(level) if level >= 0.005 else "",
        ]
        shown = ", ".join(filter(None, details))
        return printable(f"{command.name} ({shown})" if shown else command.name)


def _who(row: Row) -> Text:
    state = ", ended" if row["ended_at"] else ", shared" if row["shared"] else ""
    return Text.assemble((printable(row["name"]), "bold"), (f"\n{row['tool']}{state}", "dim"))


def _use(row: Row, resource: Resource) -> Text:
    describe = format_number if resource is Resource.CPU else resource.describe
    use, usual, alert = row["use"][resource], row["usual"][resource], row["alert"]
    style = "bold red" if alert and alert["resource"] == resource else ""
    return Text.assemble(
        (UNKNOWN if use is None else describe(use), style),
        ("" if usual is None else f"\n{describe(usual)}", "dim"),
    )


def _ask(row: Row) -> Iterator[Text]:
    if ask := row["ask"]:
        yield Text(printable(f"{ask['code']}: {ask['sentence']} {ask['recovery']}"), "yellow")
    elif alert := row["alert"]:
        yield Text(printable(alert["title"]), "red")


@contextmanager
def _single_keys() -> Iterator[None]:
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
