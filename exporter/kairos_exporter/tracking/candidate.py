"""Looking at a process: what may be read, and reading each fact at most once."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from kairos_core.agents.recogniser import CommandLine
from kairos_core.agents.recognisers import KEPT_VARIABLES
from kairos_exporter.paths import valid_text
from kairos_exporter.system import IS_MACOS
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.process import Process


class Scope:
    """`sessions.only_under`."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._prefixes = tuple(_prefix(os.path.realpath(folder)) for folder in folders)
        self.is_everything = not self._prefixes

    def holds(self, folder: str | None) -> bool:
        """A working directory that cannot be read is another user's, and never in scope."""
        return bool(folder and (self.is_everything or _prefix(folder).startswith(self._prefixes)))


def _prefix(folder: str) -> str:
    # macOS's volumes ignore letter case, so a setting may differ in it from what the kernel says.
    return (folder.casefold() if IS_MACOS else folder).rstrip("/") + "/"


class Candidate:
    """No `cached_property`: in Python 3.11, one read that hangs would lock it for all."""

    def __init__(self, system: Processes, process: Process) -> None:
        self._system = system
        self.process = process
        self.pid = process.pid
        self.start = process.status.start
        self._command: CommandLine | None = None
        self._folder: str | None = None
        self._environment: Mapping[str, str] | None = None

    def __str__(self) -> str:
        return f"pid {self.pid}"

    @property
    def started_at(self) -> float:
        return self._system.started_at(self.start)

    @property
    def command(self) -> CommandLine:
        self._command = self._command or CommandLine.parse(self._system.arguments(self.pid))
        return self._command

    @property
    def folder(self) -> str | None:
        self._folder = self._folder or self._system.folder(self.pid)
        return self._folder

    @property
    def executable(self) -> str:
        return valid_text(self._system.executable(self.pid))

    @property
    def environment(self) -> Mapping[str, str]:
        if self._environment is None:
            found = self._system.environment(self.pid, KEPT_VARIABLES)
            self._environment = {name: valid_text(value) for name, value in found.items()}
        return self._environment

    def open_files(self) -> Sequence[str]:
        return self._system.open_files(self.pid)
