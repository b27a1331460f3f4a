"""What Kairos keeps about each process between samples."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from kairos_exporter.system.interface import Status

if TYPE_CHECKING:
    from kairos_exporter.tracking.session import TrackedSession


class Role(StrEnum):
    COMMAND = "command"
    # The agent itself, or its launcher. A session lasts as long as one of these or its wrapper.
    TOOL = "tool"
    # `kairos run`. What it reaps is the session's, and what it uses itself is not.
    WRAPPER = "wrapper"


class Counters(NamedTuple):
    cpu: float = 0
    reaped_cpu: float = 0
    reaped_effort: float = 0
    written: float = 0
    cancelled: float = 0


class MemoryReading(NamedTuple):
    """An exact reading, with the cheap figures of that moment to follow it by."""

    share: float
    resident: int
    faulted: int


NO_MARKERS: Mapping[str, str] = {}
_NOTHING = Counters()


@dataclass(slots=True, eq=False)
class Process:
    pid: int
    status: Status
    cpu: float
    parent: "Process | None" = None
    # None until it has one: most never do, and an empty set is as large as all the rest.
    children: "set[Process] | None" = None
    gone: bool = False

    owner: "TrackedSession | None" = None
    # Its owner when it ended.
    left: "TrackedSession | None" = None
    role: Role = Role.COMMAND
    # Set on a tool's shared daemon, even one that `only_under` hides.
    daemon_of: str = ""
    markers: Mapping[str, str] = field(default_factory=lambda: NO_MARKERS)
    # Its image when it was last examined, and how many more looks it is due.
    examined_as: object = None
    looks_due: int = 2
    application: str = ""

    # What has been charged for it so far, and when.
    counted: Counters = _NOTHING
    counted_at: float | None = None
    own_written: int = 0
    cpu_rate: float | None = None
    write_rate: float | None = None
    network_rate: float | None = None
    memory: float = 0
    memory_reading: MemoryReading | None = None
    descriptors: int = 0

    @property
    def is_running(self) -> bool:
        return not self.gone and not self.status.zombie

    def lineage(self) -> Iterator["Process"]:
        """Itself, then its ancestors."""
        process: Process | None = self
        while process is not None:
            yield process
            process = process.parent
