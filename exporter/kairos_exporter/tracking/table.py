"""The process table, kept up to date by reading only what has changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.process import Process


@dataclass
class Changes:
    """Since the last sample. Looks between samples add to it."""

    born: list[Process] = field(default_factory=list)
    # Those that have run, the newborn among them. A dict keeps their order.
    moved: dict[Process, None] = field(default_factory=dict)
    gone: list[Process] = field(default_factory=list)
    pids_given_out: int = 0


class ProcessTable:
    def __init__(self, system: Processes) -> None:
        self._system = system
        self.by_pid: dict[int, Process] = {}
        self.changes = Changes()
        # Set when a member loses its parent, after which only the store can place it.
        self.orphaned = False

    def discover(self, thorough: bool = False) -> None:
        pids, given_out = self._system.arrivals()
        self.changes.pids_given_out += given_out
        self._admit(self._system.pids() if thorough else pids)

    def find(self, pid: int) -> Process | None:
        """The process that has this pid now."""
        if known := self.by_pid.get(pid):
            self.probe([known])
        self._admit([pid])
        return self.by_pid.get(pid)

    def probe(self, processes: Iterable[Process]) -> None:
        """Notes which of them have run or ended."""
        clock = self._system.cpu_seconds
        for process, cpu in [(p, cpu) for p in processes if (cpu := clock(p.pid)) != p.cpu]:
            self._update(process, cpu)

    def reread(self, process: Process) -> None:
        """For what changes while a process does not run: its parent, or its resident size."""
        self._update(process, self._system.cpu_seconds(process.pid))

    def drop_reaped(self, parents: Iterable[Process]) -> None:
        """Notes the children that have gone, and leaves the others' figures as they are."""
        for child in [child for parent in parents for child in parent.children or ()]:
            if not child.gone and self._system.cpu_seconds(child.pid) is None:
                self._bury(child)

    def _admit(self, pids: Iterable[int]) -> None:
        born = []
        for pid in pids:
            if pid in self.by_pid or (cpu := self._system.cpu_seconds(pid)) is None:
                continue
            if status := self._system.status(pid):
                self.by_pid[pid] = process = Process(pid, status, cpu)
                self.changes.moved[process] = None
                born.append(process)
        for process in born:
            self._link(process)
        self.changes.born += born

    def _update(self, process: Process, cpu: float | None) -> None:
        if process.gone:
            return
        status = None if cpu is None else self._system.status(process.pid)
        if cpu is None or status is None or status.start != process.status.start:
            self._bury(process)
            if status:
                self._admit([process.pid])
            return
        before, process.status, process.cpu = process.status, status, cpu
        self.changes.moved[process] = None
        if status.parent != before.parent:
            self.orphaned |= process.owner is not None
            self._link(process)
        if status.zombie and not before.zombie:
            self._follow_orphans(process)

    def _link(self, process: Process) -> None:
        _unlink(process)
        pid = process.status.parent
        # An unowned parent may not have been looked at for a while, and its pid reused since.
        known = self.by_pid.get(pid)
        parent = known if known in self.changes.moved else self.find(pid) if pid else None
        if parent is None or process in parent.lineage():
            process.parent = None
            return
        process.parent = parent
        parent.children = parent.children or set()
        parent.children.add(process)

    def _bury(self, process: Process) -> None:
        """It keeps its `parent`, which is who will have reaped it."""
        process.gone = True
        del self.by_pid[process.pid]
        self.changes.moved.pop(process, None)
        self.changes.gone.append(process)
        _unlink(process)
        self._follow_orphans(process)

    def _follow_orphans(self, process: Process) -> None:
        for child in list(process.children or ()):
            self.reread(child)


def _unlink(process: Process) -> None:
    if process.parent and process.parent.children:
        process.parent.children.discard(process)
