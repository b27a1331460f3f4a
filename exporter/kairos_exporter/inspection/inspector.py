"""The exporter's side of `parts.Inspector`. It costs nothing until it is asked."""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kairos_core.evidence import Evidence, File, Port
from kairos_core.growth import Growth
from kairos_core.leftovers import Leftover, remains_of
from kairos_core.resources import Resource
from kairos_core.sessions import Session, find_session
from kairos_core.settings.model import CurrentSettings
from kairos_core.signals import Target
from kairos_exporter.inspection.files import held_files, stored_files, worth_naming
from kairos_exporter.inspection.probes import Probe, native_probe
from kairos_exporter.inspection.survey import Survey
from kairos_exporter.inspection.takers import disk_growth, memory_growth
from kairos_exporter.inspection.targets import targets_among
from kairos_exporter.inspection.volumes import Holds, Volumes
from kairos_exporter.inspection.watching import Watch
from kairos_exporter.members import Member
from kairos_exporter.sampler import Sampler

# Files are watched until this long after evidence was asked for, which leaves time to look again.
WATCH_SECONDS = 0.6
TEMP_SIZE_AGE = 10
MAX_COMMANDS = 10
MAX_PORTS = 20
MAX_REMAINS = 100


class LocalInspector:
    def __init__(self, sampler: Sampler, settings: CurrentSettings) -> None:
        self._sampler = sampler
        self._settings = settings
        self._processes = sampler.system.processes

    def evidence(self, resource: Resource, session: str = "", mount: str = "") -> Evidence:
        deadline = time.monotonic() + WATCH_SECONDS
        members = self._sampler.members(session or None)
        sessions = [s for s in self._sampler.sessions() if session in ("", s.id)]
        ended = [s for s in sessions if s.ended_at is not None]
        commands = [c for s in sessions for c in self._sampler.commands(s.id)]
        commands.sort(key=lambda command: -command.level(resource))

        files: tuple[File, ...] = ()
        if resource in (Resource.DISK, Resource.MEMORY):
            found = self._files(resource, mount, members, sessions, not session, deadline)
            held = commands[0].level(resource) if commands and resource is Resource.MEMORY else 0
            files = worth_naming(found, held)
        if resource is Resource.DISK and not session:
            # An idle leftover does not fill a disk.
            holding = {file.session for file in files if file.holder}
            holding |= {command.session for command in commands if command.disk_write_rate}
            ended = [s for s in ended if s.id in holding]

        left = list(self._survey.running(self._targets_of(ended), ended))
        named = {m.pid: m for m in members if session or m.session in {s.id for s in ended}}
        ports = {
            number: Port(number, named[pid].name, named[pid].session)
            for pid, numbers in self._probe.ports(named).items()
            for number in numbers
        }
        return Evidence(
            commands=tuple(commands[:MAX_COMMANDS]),
            files=files,
            ports=tuple(ports[number] for number in sorted(ports)[:MAX_PORTS]),
            remains=remains_of(left)[:MAX_REMAINS],
        )

    def leftovers(self, patience: float = 1, max_age: float = 60) -> Sequence[Leftover]:
        return self._survey.leftovers(self.targets(), patience, max_age)

    def targets(self, session: str = "") -> Sequence[Target]:
        sessions = self._sampler.sessions()
        if session:
            return self._targets_of([find_session(sessions, session)])
        return self._targets_of([s for s in sessions if s.ended_at is not None])

    def growth(self, resource: Resource, mount: str = "") -> Growth:
        def everyone() -> list[Target]:
            return self._targets_of(self._sampler.sessions())

        if resource is Resource.MEMORY:
            return memory_growth(self._probe, self._processes, everyone, self._available_memory)
        if resource is Resource.DISK and self._is_measured(mount):
            with suppress(OSError):
                busiest = {m.pid: m.disk_write_rate or 0 for m in self._sampler.members()}
                targets = sorted(everyone(), key=lambda target: -busiest.get(target.pid, 0))
                return disk_growth(self._probe, targets, mount, lambda: _free_space(mount))
        return Growth(0, 0)

    @cached_property
    def _probe(self) -> Probe:
        return native_probe(self._processes)

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._sampler, self._settings, self._probe)

    def _targets_of(self, sessions: Collection[Session]) -> list[Target]:
        if not sessions:
            return []
        wanted = {session.id for session in sessions}
        members = [member for member in self._sampler.members() if member.session in wanted]
        command_lines = self._sampler.command_lines(members)
        return targets_among(members, command_lines, self._sampler.sessions(), self._processes)

    def _files(
        self,
        resource: Resource,
        mount: str,
        members: Sequence[Member],
        sessions: Sequence[Session],
        whole_machine: bool,
        deadline: float,
    ) -> list[File]:
        volumes = Volumes()
        holds = self._concerned(resource, mount, volumes)
        ended = {s.id for s in sessions if s.ended_at is not None}
        owners = {Path(f): (s.id, s.id in ended) for s in sessions for f in s.temp_folders}
        watched = sorted(members, key=_likeliest_first)
        # The cause may be no session at all. Under `only_under`, though, others are not read.
        if whole_machine and not self._settings().sessions.only_under:
            watched += sorted(self._sampler.outsiders(), key=_likeliest_first)
        watch = Watch(self._probe, volumes, (member.pid for member in watched))
        if whole_machine:
            abandoned = self._survey.temp_folders(volumes).items()
            owners |= {f: (left.session, True) for f, left in abandoned if not left.maybe_in_use}
        owners = {f: owner for f, owner in owners.items() if _lies_in(f, holds, volumes)}
        self._survey.temp_sizes.ask(owners, TEMP_SIZE_AGE)
        sizes = self._survey.temp_sizes.results(owners, deadline)
        if watch.has_files:
            time.sleep(max(0, deadline - time.monotonic()))
        held = [each for each in watch.held_throughout() if holds(each.file.path, each.file.device)]
        found = list(held_files(held, {member.pid: member for member in watched}, ended, volumes))
        named = {file.path for file in found if not file.deleted}
        return found + [
            f for f in stored_files(sizes, owners, holds, volumes) if f.path not in named
        ]

    def _concerned(self, resource: Resource, mount: str, volumes: Volumes) -> Holds:
        if resource is Resource.MEMORY:
            return volumes.in_memory
        if mount:
            return volumes.holder(mount) if self._is_measured(mount) else lambda *file: False
        return lambda *file: True

    def _is_measured(self, mount: str) -> bool:
        """A mount is named by an alert, which anyone may have sent; and some never answer."""
        return any(m.mount == mount and m.size_bytes for m in self._sampler.snapshot().mounts)

    def _available_memory(self) -> float:
        host = self._sampler.system.machine.host(self._settings().measuring.pressure)
        return host.memory_available_bytes or 0


def _likeliest_first(member: Member) -> tuple[float, float]:
    return -(member.disk_write_rate or 0), -member.memory_bytes


def _lies_in(folder: Path, holds: Holds, volumes: Volumes) -> bool:
    try:
        return not volumes.is_remote(folder) and holds(str(folder), folder.lstat().st_dev)
    except OSError:
        return False


def _free_space(mount: str) -> float:
    figures = os.statvfs(mount)
    return figures.f_bavail * figures.f_frsize
