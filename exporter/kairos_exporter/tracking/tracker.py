"""Keeps the process table and the sessions current, at a cost that follows what has run."""

import math
from collections.abc import Iterable

from kairos_core.clock import Clock
from kairos_core.settings.model import CurrentSettings
from kairos_core.settings.sessions import SessionSettings
from kairos_core.units import MINUTE
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.ownership import Ownership
from kairos_exporter.tracking.process import Process
from kairos_exporter.tracking.roster import Roster
from kairos_exporter.tracking.store import SessionStore
from kairos_exporter.tracking.table import Changes, ProcessTable

# Quiet processes outside sessions take turns, so that each is probed this often.
SWEEP_SECONDS = MINUTE
SWEEP_AT_LEAST = 50
LIVELY_SECONDS = 30
MAX_LIVELY_NEWBORN = 100
# A full listing finds what following the newest pid could miss, as when pids wrap right round.
LISTING_SECONDS = 10 * MINUTE


class Tracker:
    def __init__(
        self, system: Processes, store: SessionStore, settings: CurrentSettings, clock: Clock
    ) -> None:
        self._system = system
        self._store = store
        self._settings = settings
        self._clock = clock
        self.table = ProcessTable(system)
        self.roster = Roster(self.table, clock)
        self.ownership = Ownership(system, self.table, self.roster, clock)
        # Outside all sessions, but busy or new enough to be probed in every sample, until then.
        self.lively: dict[Process, float] = {}
        self._waiting: list[Process] = []
        self._configured: SessionSettings | None = None
        self._listed_at = clock.awake()
        self._forgotten = 0

    def advance(self) -> None:
        """The look that a sample takes."""
        self._discover()
        for session in self.roster.listed.values():
            self.table.probe(session.members)
        now = self._clock.awake()
        self.lively = {p: until for p, until in self.lively.items() if until > now and not p.owner}
        self.table.probe([*self.lively, *self._next_in_turn()])
        # Whoever reaped a process must be read now, while what was counted for it is known.
        self.table.probe({p.parent for p in self.table.changes.gone if p.parent})
        self._settle(self.table.changes.moved)

    def refresh(self, pid: int | None = None) -> None:
        """A look between samples, for sessions that have just begun or ended."""
        self._discover()
        self.table.probe([p for s in self.roster.listed.values() for p in s.anchors or s.members])
        self.table.probe(self.lively)
        if pid is not None:
            self.table.find(pid)
        # These looks are extra, and must not use up the ones that catch a late exec.
        looks = {process: process.looks_due for process in self.table.changes.moved}
        self._settle(looks)
        for process, due in looks.items():
            process.looks_due = min(due, max(1, process.looks_due))

    @property
    def has_looked(self) -> bool:
        return self._configured is not None

    def take_orphaned(self) -> bool:
        orphaned, self.table.orphaned = self.table.orphaned, False
        return orphaned

    def take_changes(self) -> Changes:
        self.forget_gone()
        changes, self.table.changes, self._forgotten = self.table.changes, Changes(), 0
        return changes

    def keep_lively(self, process: Process) -> None:
        self.lively[process] = self._clock.awake() + LIVELY_SECONDS

    def may_read(self, process: Process) -> bool:
        """Whether more may be read of it than `ps` shows."""
        scope = self.ownership.scope
        if process.owner is not None or scope.is_everything:
            return True
        return scope.holds(self._system.folder(process.pid))

    def _discover(self) -> None:
        now = self._clock.awake()
        if thorough := now - self._listed_at >= LISTING_SECONDS:
            self._listed_at = now
        born = self.table.changes.born
        known = len(born)
        self.table.discover(thorough)
        recently = self._clock.now() - LIVELY_SECONDS
        for age_rank, process in enumerate(reversed(born[known:])):
            # A young process may yet become a tool, or grow fast.
            is_young = self._system.started_at(process.status.start) > recently
            if is_young and age_rank < MAX_LIVELY_NEWBORN:
                self.keep_lively(process)
            else:
                process.looks_due = 1
        if self._configured is None:
            self._store.restore(self.roster, self.table, now)

    def _settle(self, moved: Iterable[Process]) -> None:
        settings = self._settings()
        if settings.sessions is not self._configured and settings.sessions != self._configured:
            self.ownership.configure(settings.sessions)
            for process in list(self.table.by_pid.values()):
                self.table.changes.moved[process] = None
            moved = self.table.changes.moved
        self._configured = settings.sessions
        self.forget_gone()
        self.ownership.examine(moved)
        self.roster.retire(settings.measuring)

    def forget_gone(self) -> None:
        gone = self.table.changes.gone
        for process in gone[self._forgotten :]:
            self.lively.pop(process, None)
            self.ownership.forget(process)
        self._forgotten = len(gone)

    def _next_in_turn(self) -> list[Process]:
        if not self._waiting:
            self._waiting = [p for p in self.table.by_pid.values() if p.owner is None]
        share = len(self.table.by_pid) * self._settings().sample_interval / SWEEP_SECONDS
        count = max(SWEEP_AT_LEAST, math.ceil(share))
        turn = self._waiting[-count:]
        del self._waiting[-count:]
        return turn
