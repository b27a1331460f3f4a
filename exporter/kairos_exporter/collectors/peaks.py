"""A session's recent memory peak, and the commands that held the memory then."""

import heapq
from collections import deque
from dataclasses import dataclass

from kairos_core.evidence import Command
from kairos_core.units import MINUTE
from kairos_exporter.members import commands_of
from kairos_exporter.tracking.session import TrackedSession

REPORTED_SECONDS = MINUTE
# Within this share, a level is the same peak going on, and its commands are not listed again.
SAME_LEVEL = 0.01
LARGEST_PROCESSES = 64
LARGEST_COMMANDS = 5


@dataclass(slots=True)
class _Peak:
    at: float
    memory: float
    commands: tuple[Command, ...]


class Peaks:
    def __init__(self) -> None:
        # Each is later and lower than the one before, so the first is the highest.
        self._peaks: deque[_Peak] = deque()

    @property
    def commands(self) -> tuple[Command, ...]:
        return self._peaks[0].commands if self._peaks else ()

    def add(self, session: TrackedSession, memory: float, now: float, span: float) -> float:
        """Returns the highest memory of the last minute."""
        peaks = self._peaks
        if peaks and abs(memory - peaks[-1].memory) <= SAME_LEVEL * memory:
            peaks[-1].at = now
        else:
            while peaks and peaks[-1].memory <= memory:
                peaks.pop()
            largest = heapq.nlargest(LARGEST_PROCESSES, session.members, key=lambda p: p.memory)
            commands = commands_of(largest, session.id)[:LARGEST_COMMANDS]
            peaks.append(_Peak(now, memory, tuple(commands)))
        while peaks[0].at < now - span:
            peaks.popleft()
        return max(memory, next(p.memory for p in peaks if p.at >= now - REPORTED_SECONDS))
