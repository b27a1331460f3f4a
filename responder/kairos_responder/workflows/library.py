"""The workflow files, each read again when it or the settings have changed."""

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kairos_core.errors import BadInputError, NotFoundError
from kairos_core.home import Home
from kairos_core.settings.model import CurrentSettings, Settings
from kairos_core.text import printable, suggestion

if TYPE_CHECKING:
    from kairos_responder.workflows.definition import Workflow

_Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class Shelf:
    """The folder at one moment."""

    workflows: Mapping[str, "Workflow"] = field(default_factory=dict)
    files: Mapping[str, Path] = field(default_factory=dict)
    # What is wrong with each file that cannot be used.
    errors: Mapping[Path, str] = field(default_factory=dict)

    def find(self, name: str) -> "Workflow":
        """By its name, or else by its file's."""
        by_file = {key: found for found, p in self.files.items() for key in (p.stem, p.name)}
        if workflow := self.workflows.get(name) or self.workflows.get(by_file.get(name, "")):
            return workflow
        for path, error in self.errors.items():
            if name in (path.stem, path.name):
                raise BadInputError(error)
        missing = f"no workflow is called {printable(name)!r}; {suggestion(name, self.workflows)}"
        raise NotFoundError("\n".join([missing, *self.errors.values()]))


class Library:
    def __init__(self, home: Home, settings: CurrentSettings) -> None:
        self._folder = home.workflows
        self._settings = settings
        self._lock = threading.Lock()
        self._checked_against: Settings | None = None
        self._stamps: dict[str, _Stamp] = {}
        self._read: dict[str, Workflow | str] = {}
        self._shelf = Shelf()

    def current(self) -> Shelf:
        """The same object until something changes. It costs a `stat` for each file."""
        with self._lock:
            settings, stamps = self._settings(), _stamps(self._folder)
            known = self._stamps if settings is self._checked_against else {}
            if stamps != known or stamps.keys() != self._read.keys():
                self._read = {
                    file: self._read[file]
                    if file in known and known[file] == stamp
                    else _read(self._folder / file, settings)
                    for file, stamp in sorted(stamps.items())
                }
                self._stamps, self._checked_against = stamps, settings
                self._shelf = self._shelve()
            return self._shelf

    def _shelve(self) -> Shelf:
        workflows: dict[str, Workflow] = {}
        files: dict[str, Path] = {}
        errors: dict[Path, str] = {}
        for file, read in self._read.items():
            path = self._folder / file
            if isinstance(read, str):
                errors[path] = read
            elif first := files.get(read.name):
                errors[path] = f"{path}: name: {first.name} has this name too; rename one"
            else:
                workflows[read.name], files[read.name] = read, path
        return Shelf(workflows, files, errors)


def _read(path: Path, settings: Settings) -> "Workflow | str":
    # Someone who has no workflows does not pay for the steps' memory.
    from kairos_responder.workflows.definition import read_workflow

    try:
        return read_workflow(path, settings)
    except BadInputError as error:
        return str(error)


def _stamps(folder: Path) -> dict[str, _Stamp]:
    try:
        files = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError:
        # Reading the folder as a file gives the error to show.
        return {".": None}
    # Editors keep their locks and drafts under names that start with a dot.
    wanted = (f for f in files if f.lower().endswith((".yaml", ".yml")) and not f.startswith("."))
    return {file: _stamp(f"{folder}/{file}") for file in wanted}


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
