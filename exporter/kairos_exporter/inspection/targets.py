"""Which of the sessions' processes may be signalled, and why the others may not."""

import re
from collections.abc import Iterator, Mapping, Sequence

from kairos_core.agents.recogniser import CommandLine
from kairos_core.running import PARTS
from kairos_core.sessions import Session
from kairos_core.signals import Target
from kairos_exporter.members import Member
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.process import Role

# Clients too: `docker run` passes a signal on to its container.
_DOCKER = re.compile(
    r"(com\.)?docker.*|containerd.*|runc|crun|rootlesskit|podman.*|conmon|colima|limactl|orbstack.*",
    re.IGNORECASE,
)
MAX_ANCESTORS = 200


def targets_among(
    members: Sequence[Member],
    command_lines: Mapping[int, Sequence[str]],
    sessions: Sequence[Session],
    processes: Processes,
) -> list[Target]:
    """Oldest first. `kairos run` itself is left out: it ends with its command."""
    by_id = {session.id: session for session in sessions}
    live = [session for session in sessions if session.ended_at is None]
    hosts = {pid: s.name for s in live for pid in _ancestors(s.pid, processes)}
    by_pid = {member.pid: member for member in members}
    protected = {
        member.pid: _protection(member, command_lines.get(member.pid)) for member in members
    }

    def reason(member: Member, session: Session) -> str:
        if session.shared:
            return "it is part of a daemon that its tool shares between sessions"
        if session.ended_at is not None and member.pid in hosts:
            return f"the live session {hosts[member.pid]} runs inside it"
        for _ in range(MAX_ANCESTORS):
            if protected[member.pid] or member.parent not in by_pid:
                break
            member = by_pid[member.parent]
        return protected[member.pid]

    return [
        Target(
            member.pid,
            member.start,
            member.name,
            session.id,
            session.name,
            member.parent,
            member.is_tool,
            # A process that no sample has seen yet has no reading.
            member.memory_bytes or processes.unshared_bytes(member.pid),
            member.cpu_cores,
            reason(member, session),
        )
        for member in sorted(members, key=lambda member: (member.start, member.pid))
        if member.role is not Role.WRAPPER and (session := by_id.get(member.session))
    ]


def _protection(member: Member, arguments: Sequence[str] | None) -> str:
    """What holds for a process holds for all that it started."""
    # With only its name to go by, any `kairos` may be the daemon.
    command = CommandLine.parse([member.name, "up"] if arguments is None else arguments)
    if _DOCKER.fullmatch(member.name) or _DOCKER.fullmatch(command.program):
        return "it belongs to Docker or its like"
    serves = member.role is not Role.WRAPPER and {"up", *PARTS} & {*command.arguments}
    return "it is Kairos itself" if serves and command.program in ("kairos", "kairos_cli") else ""


def _ancestors(pid: int, processes: Processes) -> Iterator[int]:
    for _ in range(MAX_ANCESTORS):
        if pid <= 1 or (status := processes.status(pid)) is None:
            return
        yield (pid := status.parent)
