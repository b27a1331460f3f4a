"""What lies behind a figure: commands, files and ports. Never a command's arguments."""

from dataclasses import dataclass

from kairos_core.resources import Resource


@dataclass(frozen=True)
class Command:
    """A session's processes that share a program name."""

    name: str
    session: str
    # Largest first.
    pids: tuple[int, ...]
    # The tool's own process, as against something that it started.
    is_tool: bool = False
    cpu_cores: float | None = None
    memory_bytes: float | None = None
    disk_write_rate: float | None = None
    network_rate: float | None = None

    def level(self, resource: Resource) -> float:
        """The present use, for ranking. Unknown ranks last."""
        return {
            Resource.CPU: self.cpu_cores,
            Resource.MEMORY: self.memory_bytes,
            Resource.DISK: self.disk_write_rate,
            Resource.NETWORK: self.network_rate,
        }[resource] or 0.0


@dataclass(frozen=True)
class File:
    path: str
    # The space that it takes, which for a sparse file is less than its length.
    size_bytes: float
    growth_rate: float | None = None
    # Deleted but still open: only ending the holder frees the space.
    deleted: bool = False
    # On tmpfs, so it takes memory.
    in_memory: bool = False
    holder: str = ""
    holder_pid: int | None = None
    session: str = ""
    # Its session has ended.
    leftover: bool = False


@dataclass(frozen=True)
class Port:
    number: int
    command: str
    session: str


@dataclass(frozen=True)
class Remains:
    """The processes that one ended session left running."""

    session: str
    name: str
    processes: int
    memory_bytes: float | None = None


@dataclass(frozen=True)
class Evidence:
    # Each list has the largest first.
    commands: tuple[Command, ...] = ()
    # The commands as they were at the session's recent memory peak.
    peak_commands: tuple[Command, ...] = ()
    files: tuple[File, ...] = ()
    ports: tuple[Port, ...] = ()
    remains: tuple[Remains, ...] = ()
