"""Memory, with what is shared counted once.

An exact reading takes about 10 ms for each gigabyte, so it is taken only when the last one has
gone stale and the budget allows. In between, it follows the resident size, which is free.
"""

import math
import time
from collections import deque

from kairos_core.units import MB, MINUTE
from kairos_exporter.patience import Patience
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.process import MemoryReading, Process
from kairos_exporter.tracking.table import Changes
from kairos_exporter.tracking.tracker import Tracker

# A reading is stale once this many bytes, and this share of the process, may have changed.
DRIFT_BYTES = 16 * MB
DRIFT_SHARE = 0.04
# Sharing with processes outside the session changes without a sign, so all are read in time.
ROUTINE_SECONDS = 15 * MINUTE
# Unused budget is saved for this long, so that a sudden change is read at once.
SAVED_SECONDS = MINUTE


class Memory:
    def __init__(self, system: Processes, tracker: Tracker) -> None:
        self._system = system
        self._tracker = tracker
        self._reader = Patience("memory")
        # The bytes that each may be out by.
        self._stale: dict[Process, float] = {}
        self._routine: deque[Process] = deque()
        self._routine_due = 0.0
        self._credit = math.inf

    def measure(self, changes: Changes, elapsed: float, budget: float) -> None:
        self._credit = min(self._credit + elapsed * budget, SAVED_SECONDS * budget)
        reshared = {p.left for p in changes.gone if p.left and _is_large(p)}
        for process in changes.moved:
            if process.owner and (drift := self._follow(process)):
                self._stale[process] = drift
                if drift > DRIFT_BYTES:
                    reshared.add(process.owner)
        # When one process takes or gives up shared pages, the others' shares change.
        for session in reshared:
            for process in filter(_is_large, session.members):
                self._stale.setdefault(process, DRIFT_BYTES)
        self._stale = {p: drift for p, drift in self._stale.items() if p.owner}
        self._add_routine(elapsed)
        if self._credit <= 0:
            return
        due = sorted(self._stale, key=self._stale.__getitem__, reverse=True)
        for process, share in self._reader.map(self._read, due).items():
            if share is not None:
                del self._stale[process]
                status = process.status
                process.memory = share
                process.memory_reading = MemoryReading(
                    share, status.resident_bytes, status.faulted_bytes
                )

    def close(self) -> None:
        self._reader.close()

    def _follow(self, process: Process) -> float:
        """Updates the estimate, and returns how far out it may be if that is too far."""
        status, reading = process.status, process.memory_reading
        if status.zombie:
            process.memory = 0
            return 0
        if reading is None:
            parent = process.parent
            # A fork starts with its parent's pages, which are counted already.
            forked = parent and parent.status.image == status.image
            inherited = parent.status.resident_bytes if parent and forked else 0
            process.memory = max(0, status.resident_bytes - inherited)
            return status.resident_bytes or 1
        growth = status.resident_bytes - reading.resident
        process.memory = max(0, reading.share + growth)
        drift = max(abs(growth), status.faulted_bytes - reading.faulted)
        return drift if drift > max(DRIFT_BYTES, DRIFT_SHARE * reading.share) else 0

    def _add_routine(self, elapsed: float) -> None:
        sessions = self._tracker.roster.listed.values()
        self._routine_due += sum(len(s.members) for s in sessions) * elapsed / ROUTINE_SECONDS
        if not self._routine:
            self._routine.extend(p for session in sessions for p in session.members)
        count, self._routine_due = divmod(self._routine_due, 1)
        for _ in range(min(int(count), len(self._routine))):
            if (process := self._routine.popleft()).owner:
                self._stale.setdefault(process, 0)

    def _read(self, process: Process) -> float | None:
        if self._credit <= 0:
            return None
        began = time.thread_time()
        share = self._system.memory_bytes(process.pid)
        self._credit -= time.thread_time() - began
        # Some processes forbid it, and their resident size is the nearest figure.
        return process.status.resident_bytes if share is None else share


def _is_large(process: Process) -> bool:
    reading = process.memory_reading
    return max(process.status.resident_bytes, reading.resident if reading else 0) > DRIFT_BYTES
