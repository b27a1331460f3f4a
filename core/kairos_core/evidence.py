"""What lies behind a figure: commands, files and ports. Never a command's arguments."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class File:
    path: str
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
class Evidence:
    commands: tuple[Command, ...] = ()
    # The commands as they were at the session's recent memory peak.
    peak_commands: tuple[Command, ...] = ()
    files: tuple[File, ...] = ()
    ports: tuple[Port, ...] = ()
