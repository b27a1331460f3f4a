"""The daemon's log: everything in a file for each day, and warnings on the terminal too."""

import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from kairos_core.home import Home
from kairos_core.settings.model import CurrentSettings
from kairos_core.text import printable

MAX_LINE = 2000
MAX_TRACEBACK_LINES = 80


def start_logging(home: Home, settings: CurrentSettings, name: str) -> None:
    """`name` tells this process's files from those of parts that run beside it."""
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(_Printable("%(asctime)s %(message)s", "%H:%M:%S"))
    daily = DailyFile(home, settings, name)
    # A closed terminal or a full disk must not turn every line into a traceback.
    logging.raiseExceptions = False
    logging.basicConfig(level=logging.INFO, handlers=[daily, terminal], force=True)
    # It quotes URLs in its warnings, and a channel's URL is a secret.
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)


class _Printable(logging.Formatter):
    """One line a record, so that an alert's text can neither forge one nor drive the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        record.message = printable(record.getMessage(), MAX_LINE)
        record.asctime = self.formatTime(record, self.datefmt)
        lines = self.formatException(record.exc_info).splitlines() if record.exc_info else []
        traceback = (f"    {printable(line, MAX_LINE)}" for line in lines[-MAX_TRACEBACK_LINES:])
        return "\n".join([self.formatMessage(record), *traceback])


class DailyFile(logging.Handler):
    """At half the day's limit the file becomes `.1`, in place of the last, and starts again."""

    def __init__(self, home: Home, settings: CurrentSettings, name: str) -> None:
        super().__init__()
        self.setFormatter(_Printable("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S"))
        self._home = home
        self._settings = settings
        self._part = name
        self._lost = 0

    def emit(self, record: logging.LogRecord) -> None:
        try:
            lost = f"({self._lost:,} lines could not be written)\n" if self._lost else ""
            self._append(record.created, f"{lost}{self.format(record)}\n".encode())
            self._lost = 0
        except Exception:
            self._lost += 1

    def _append(self, moment: float, line: bytes) -> None:
        limits, day = (
            self._settings().notifications.log,
            time.strftime("%F", time.localtime(moment)),
        )
        path = self._home.state / "logs" / f"{self._part}-{day}.log"
        if not path.exists():
            self._prune(self._home.folder("logs"), moment - limits.keep_for)
        # Opened for each line, so that a file deleted to free space simply begins again.
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            file.write(line)
            size = file.tell()
        if size > limits.max_size / 2 - MAX_LINE:
            path.replace(f"{path}.1")

    def _prune(self, folder: Path, before: float) -> None:
        oldest_day = time.strftime("%F", time.localtime(before))
        for path in folder.glob("*-????-??-??.log*"):
            if path.name.partition(".log")[0][-10:] < oldest_day:
                with suppress(OSError):
                    path.unlink()
