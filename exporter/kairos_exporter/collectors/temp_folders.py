"""The size of each session's temp folders, measured beside the samples and never in one."""

import os
import threading
import time
from collections.abc import Callable, Sequence

from kairos_core.loops import Loop
from kairos_core.sessions import Session
from kairos_core.settings.model import CurrentSettings
from kairos_core.units import DAY, HOUR
from kairos_exporter.folders import measure_folder

# Between two steps of a walk, so that a sample never waits its turn behind one.
REST_SECONDS = 0.005


class TempFolders:
    """A folder that is costly to measure is measured less often, and holds up no other's turn."""

    def __init__(
        self, sessions: Callable[[], Sequence[Session]], settings: CurrentSettings
    ) -> None:
        self._sessions = sessions
        self._settings = settings
        self._sizes: dict[str, float | None] = {}
        self._due: dict[str, float] = {}
        self._stopped = threading.Event()
        self.loop = Loop("temp_folders", self.measure, patience=HOUR)

    def size_of(self, session: Session) -> float | None:
        if any(folder not in self._due for folder in session.temp_folders):
            self.loop.wake()
        sizes = [self._sizes.get(folder) for folder in session.temp_folders]
        return sum(filter(None, sizes)) if sizes and None not in sizes else None

    def measure(self) -> float:
        settings = self._settings().measuring
        folders = {folder for session in self._sessions() for folder in session.temp_folders}
        self._sizes = {folder: self._sizes.get(folder) for folder in folders}
        self._due = {folder: self._due.get(folder, 0) for folder in folders}
        # Those that are nearly due go along, so that the loop wakes once for them all.
        soon = time.monotonic() + settings.temp_interval / 2
        for folder in sorted((f for f in folders if self._due[f] <= soon), key=self._size):
            began = time.thread_time()
            found = measure_folder(folder, lambda: not self._stopped.wait(REST_SECONDS))
            absent = None if os.path.lexists(folder) else 0
            self._sizes[folder] = found.size_bytes if found else absent
            pause = (time.thread_time() - began) / settings.temp_budget
            self._due[folder] = time.monotonic() + max(settings.temp_interval, pause)
        return min((due - time.monotonic() for due in self._due.values()), default=DAY)

    def close(self) -> None:
        self._stopped.set()

    def _size(self, folder: str) -> float:
        return self._sizes[folder] or 0
