"""Everything that ended sessions left: their processes, temp folders and worktrees."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from kairos_core.leftovers import Kind, Leftover
from kairos_core.sessions import Session
from kairos_core.settings.model import CurrentSettings
from kairos_core.signals import Target
from kairos_exporter.folders import FolderSize, measure_folder
from kairos_exporter.inspection.measurer import Measurer
from kairos_exporter.inspection.probes import Probe
from kairos_exporter.inspection.projects import Projects
from kairos_exporter.inspection.temp_folders import abandoned_temp_folders
from kairos_exporter.inspection.volumes import Volumes
from kairos_exporter.inspection.worktrees import abandoned_worktrees, work_in
from kairos_exporter.paths import is_within
from kairos_exporter.sampler import Sampler

# Between two steps of a walk, so that a sample never waits its turn behind one.
REST_SECONDS = 0.0005


class Survey:
    def __init__(self, sampler: Sampler, settings: CurrentSettings, probe: Probe) -> None:
        self._sampler = sampler
        self._settings = settings
        self._probe = probe
        # Apart, so that the files of an alert never queue behind gigabytes of worktrees.
        self.temp_sizes = Measurer(_size_of)
        self._worktree_sizes = Measurer(_size_of)
        self._work = Measurer(work_in)

    def leftovers(
        self, processes: Sequence[Target], patience: float, max_age: float
    ) -> list[Leftover]:
        """By kind, and then largest first. `processes` are those of the ended sessions."""
        deadline = time.monotonic() + patience
        volumes = Volumes()
        live, ended, projects = self._sessions(volumes)
        temp = abandoned_temp_folders(projects, live, ended, volumes)
        trees = abandoned_worktrees(projects, live, ended, lambda: self._busy_folders(processes))
        self.temp_sizes.ask(temp, max_age)
        self._worktree_sizes.ask(trees, max_age)
        self._work.ask(trees, max_age)
        self._mark_held(temp, processes, volumes)
        for path, work in self._work.results(trees, deadline).items():
            since = max(trees[path].since or 0, work.last_worked_at or 0)
            unsaved = replace(trees[path], uncommitted=work.uncommitted, unpushed=work.unpushed)
            trees[path] = replace(unsaved, since=since)
        groups = (
            self.running(processes, ended),
            _sized(temp, self.temp_sizes.results(temp, deadline)),
            _sized(trees, self._worktree_sizes.results(trees, deadline)),
        )
        return [
            each
            for group in groups
            for each in sorted(group, key=lambda left: (-(left.size_bytes or 0), left.what))
        ]

    def temp_folders(self, volumes: Volumes) -> dict[Path, Leftover]:
        live, ended, projects = self._sessions(volumes)
        return abandoned_temp_folders(projects, live, ended, volumes)

    def running(self, processes: Sequence[Target], ended: Sequence[Session]) -> Iterator[Leftover]:
        by_id = {session.id: session for session in ended}
        ports = self._probe.ports(process.pid for process in processes)
        for process in processes:
            if session := by_id.get(process.session):
                yield Leftover(
                    Kind.PROCESS,
                    session.id,
                    session.name,
                    session.tool,
                    since=self._sampler.system.processes.started_at(process.start),
                    size_bytes=process.memory_bytes,
                    in_memory=True,
                    pid=process.pid,
                    command=process.command,
                    cpu_cores=process.cpu_cores,
                    ports=ports.get(process.pid, ()),
                    ended_at=session.ended_at,
                    spared=process.spared,
                )

    def _sessions(self, volumes: Volumes) -> tuple[list[Session], Sequence[Session], Projects]:
        ended = self._sampler.ended_sessions()
        live = [session for session in self._sampler.sessions() if session.ended_at is None]
        # Each says where its tool keeps things, which need not be where the user's others do.
        unique = {tuple(s.environment.items()): s.environment for s in (*ended, *live)}
        environments = [os.environ, *filter(None, unique.values())]
        return live, ended, Projects(self._settings().sessions.only_under, environments, volumes)

    def _busy_folders(self, leftovers: Sequence[Target]) -> set[str]:
        processes = self._sampler.system.processes
        others = set(processes.pids()) - {process.pid for process in leftovers}
        return set(filter(None, map(processes.folder, others)))

    def _mark_held(
        self, temp: dict[Path, Leftover], processes: Sequence[Target], volumes: Volumes
    ) -> None:
        for process in processes if temp else ():
            used = [file.path for file in self._probe.files(process.pid, volumes.is_remote)]
            used.append(self._sampler.system.processes.folder(process.pid) or "")
            for folder in [f for f in temp if any(is_within(path, str(f)) for path in used)]:
                reason = f"{process.command} (pid {process.pid}) still uses it"
                temp[folder] = replace(temp[folder], spared=reason)


def _sized(
    folders: Mapping[Path, Leftover], sizes: Mapping[Path, FolderSize]
) -> Iterator[Leftover]:
    for path, left in folders.items():
        yield replace(left, size_bytes=sizes[path].size_bytes) if path in sizes else left


def _size_of(folder: Path) -> FolderSize | None:
    def rest() -> bool:
        time.sleep(REST_SECONDS)
        return True

    return measure_folder(str(folder), rest)
