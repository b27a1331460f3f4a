"""Processes as values that are safe to hand to another thread, singly and grouped by command."""

from collections.abc import Iterable
from dataclasses import dataclass

from kairos_core.evidence import Command
from kairos_core.text import printable
from kairos_exporter.tracking.process import Process, Role

FINISHED = "finished commands"
MAX_PIDS = 1000


@dataclass(frozen=True, slots=True)
class Member:
    pid: int
    # On the system's own scale; see `Status.start`.
    start: int
    parent: int
    name: str
    # Empty outside all sessions, where `application` is set instead.
    session: str
    application: str
    role: Role
    cpu_cores: float | None
    memory_bytes: float
    disk_write_rate: float | None
    network_rate: float | None

    @property
    def is_tool(self) -> bool:
        return self.role is Role.TOOL

    @classmethod
    def of(cls, process: Process) -> "Member":
        return cls(
            process.pid,
            process.status.start,
            process.status.parent,
            _name(process),
            process.owner.id if process.owner else "",
            "" if process.owner else process.application,
            process.role,
            process.cpu_rate,
            process.memory,
            process.write_rate,
            process.network_rate,
        )


def commands_of(processes: Iterable[Process], session: str) -> list[Command]:
    """Largest in memory first."""
    groups: dict[tuple[str, bool], list[Process]] = {}
    for process in sorted(processes, key=lambda p: -p.memory):
        if process.role is not Role.WRAPPER and process.is_running:
            groups.setdefault((_name(process), process.role is Role.TOOL), []).append(process)
    commands = [
        Command(
            name,
            session,
            tuple(p.pid for p in group[:MAX_PIDS]),
            is_tool,
            _total(p.cpu_rate for p in group),
            _total(p.memory for p in group),
            _total(p.write_rate for p in group),
            _total(p.network_rate for p in group),
        )
        for (name, is_tool), group in groups.items()
    ]
    return sorted(commands, key=lambda command: -(command.memory_bytes or 0))


def _name(process: Process) -> str:
    # Node 24 names every process after its first thread.
    name = "node" if process.status.name == "MainThread" else process.status.name
    return printable(name, 40) or "unnamed"


def _total(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
