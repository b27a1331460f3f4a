"""What Kairos needs of an operating system.

A process may vanish at any moment or be another user's, so no call about one raises: what cannot
be read is None, or empty. The values made for every process in every sample are named tuples,
which cost a third of what frozen dataclasses do.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from kairos_core.settings.measuring import PressureSettings
    from kairos_core.snapshot import HostSample


class Status(NamedTuple):
    """What `ps` can show of a process."""

    name: str
    parent: int
    unix_session: int
    # On the system's own scale. With the pid, it is the process's identity.
    start: int
    zombie: bool
    resident_bytes: int
    # Grows as it touches new pages, which can end their sharing without changing its size.
    faulted_bytes: int
    # The CPU seconds of the children that it has waited for, and of theirs.
    reaped_cpu: float
    # Its own work and theirs, in units of the least that any process costs.
    effort: float
    reaped_effort: float
    # Changes when it runs a new program, even one of the same name. A fork keeps it.
    image: object


class Processes(Protocol):
    # Differs after a reboot.
    boot: str
    counts_writes: bool
    # Whether a parent's writes come to include those of the children that it waits for.
    reaping_adds_writes: bool

    def pids(self) -> Collection[int]: ...

    def arrivals(self) -> tuple[Iterable[int], int]:
        """Pids that include all that are new since the last call; how many were given out."""

    def cpu_seconds(self, pid: int) -> float | None:
        """Its own. This is the cheapest call: while it stands still, nothing else is read."""

    def status(self, pid: int) -> Status | None: ...

    def started_at(self, start: int) -> float: ...

    def arguments(self, pid: int) -> Sequence[str]: ...

    def folder(self, pid: int) -> str | None: ...

    def unshared_bytes(self, pid: int) -> int | None:
        """Resident memory less shared files: rough, cheap, and no more than `top` shows."""

    # The calls below are only for processes that `sessions.only_under` admits.

    def executable(self, pid: int) -> str: ...

    def environment(self, pid: int, names: frozenset[str]) -> Mapping[str, str]: ...

    def writes(self, pid: int) -> tuple[int, int] | None:
        """The bytes written, and those among them that were deleted before they reached a disk."""

    def own_writes(self, pid: int) -> int:
        """The bytes written by its living threads, without its children's."""

    def memory_bytes(self, pid: int) -> int | None:
        """Its fair share, with what is swapped out. This may take tens of milliseconds."""

    def descriptors(self, pid: int) -> int | None: ...

    def open_files(self, pid: int) -> Sequence[str]: ...


@dataclass(frozen=True)
class Mount:
    path: str
    filesystem: str
    # Mounts with the same device share their space.
    device: str


class Machine(Protocol):
    def host(self, pressure: "PressureSettings") -> "HostSample": ...

    def mounts(self) -> Sequence[Mount]:
        """The writable local ones, with the system's first and each device's main one next."""

    def limits(self) -> Mapping[str, str]:
        """What cannot be measured exactly here, and why, by subject."""

    def close(self) -> None: ...


class Connection(NamedTuple):
    """One whose other end is not loopback."""

    key: Hashable
    sent: int
    received: int
    is_open: bool
    # What `Network.holders` knows it by; 0 when it cannot be traced to a process.
    handle: int


class Network(Protocol):
    def connections(self) -> Sequence[Connection]:
        """The open ones, then the last figures of those that closed since the last call."""

    def holders(self, handles: Collection[int], pids: Iterable[int]) -> Mapping[int, int]:
        """The pid, among those given, that holds each handle."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class System:
    processes: Processes
    machine: Machine
    network: Network
