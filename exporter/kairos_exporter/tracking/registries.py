"""Watching the folders in which tools list their sessions, for every profile in use."""

import os
import time
from collections.abc import Iterator, Mapping

from kairos_core.agents.recogniser import Recogniser
from kairos_core.agents.recognisers import BUILT_IN
from kairos_exporter.patience import Patience
from kairos_exporter.tracking.process import Process

# A file's time is coarse, so one this fresh could change again and keep it.
FRESH_SECONDS = 2

Stamp = object


def stamp_of(path: str) -> Stamp:
    """Equal to an earlier one only if the file or folder has not changed since."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    is_fresh = abs(time.time() - status.st_mtime) < FRESH_SECONDS
    return object() if is_fresh else (status.st_mtime_ns, status.st_size)


class Registries:
    """Reads only the names in these folders. An entry is opened once its process is in scope."""

    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._tools = [(tool, tool.registry) for tool in BUILT_IN if tool.registry]
        # Each folder's tool, and the processes whose environment points there.
        self._folders: dict[str, tuple[Recogniser, dict[int, Process]]] = {}
        self._listings: dict[str, tuple[Stamp, set[int]]] = {}

    def note(self, process: Process, environment: Mapping[str, str]) -> None:
        for tool, registry in self._tools:
            _, users = self._folders.setdefault(registry(environment), (tool, {}))
            users[process.pid] = process

    def forget(self, process: Process) -> None:
        for folder, (_, users) in list(self._folders.items()):
            if users.get(process.pid) is process:
                del users[process.pid]
                if not users:
                    del self._folders[folder]
                    self._listings.pop(folder, None)

    def entries(self) -> Iterator[tuple[Recogniser, Process]]:
        """The processes that their own profile lists, though perhaps by a stale entry."""
        listings = self._patience.map(self._list, self._folders)
        self._listings |= listings
        for folder, (_, pids) in listings.items():
            tool, users = self._folders[folder]
            for pid in sorted(pids & users.keys()):
                yield tool, users[pid]

    def _list(self, folder: str) -> tuple[Stamp, set[int]]:
        stamp, last = stamp_of(folder), self._listings.get(folder)
        return last if last and last[0] == stamp else (stamp, _listed_pids(folder))


def _listed_pids(folder: str) -> set[int]:
    try:
        names = os.listdir(folder)
    except OSError:
        return set()
    return {int(name[:-5]) for name in names if name.endswith(".json") and name[:-5].isdecimal()}
