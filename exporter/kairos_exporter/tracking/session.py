"""What Kairos keeps about each session between samples."""

from dataclasses import dataclass, field, replace
from typing import Any

from kairos_core.sessions import Session
from kairos_exporter.tracking.process import Process, Role


@dataclass(slots=True)
class Totals:
    cpu: float = 0
    written: float = 0
    cancelled: float = 0
    tool_cpu: float = 0
    tool_written: float = 0
    sent: float = 0
    received: float = 0
    starts: float = 0


@dataclass(eq=False)
class TrackedSession:
    info: Session
    # Its name before that was made unique, if its user gave it one.
    given_name: str = ""
    # Every conversation that it has had: its older commands still carry those ids.
    conversations: list[str] = field(default_factory=list)
    members: set[Process] = field(default_factory=set)
    # The members that are not mere commands.
    anchors: set[Process] = field(default_factory=set)
    # A terminal whose commands a shared daemon runs; and that daemon, once it is known.
    is_client: bool = False
    daemon: Process | None = None
    # For a conversation with no terminal: whether its daemon lists it, and when it last ran.
    is_loaded: bool = False
    active_at: float | None = None
    # Known from before a restart, so its counters start again from zero.
    restored: bool = False
    totals: Totals = field(default_factory=Totals)

    @property
    def id(self) -> str:
        return self.info.id

    @property
    def is_live(self) -> bool:
        return self.info.ended_at is None

    @property
    def has_commands(self) -> bool:
        return any(p.role is Role.COMMAND and p.is_running for p in self.members)

    def change(self, **fields: Any) -> None:
        """`info` stays the same object for as long as it stays equal."""
        if any(getattr(self.info, name) != value for name, value in fields.items()):
            self.info = replace(self.info, **fields)


def assign(process: Process, owner: TrackedSession | None, role: Role = Role.COMMAND) -> None:
    if process.owner is not None:
        process.owner.members.discard(process)
        process.owner.anchors.discard(process)
    elif owner is not None:
        # It ran for a moment before it could be recognised.
        owner.totals.cpu += process.counted.cpu + process.counted.reaped_cpu
        owner.totals.written += process.counted.written
        owner.totals.cancelled += process.counted.cancelled
    process.owner, process.role = owner, role
    if owner is not None:
        owner.members.add(process)
        if role is not Role.COMMAND:
            owner.anchors.add(process)
