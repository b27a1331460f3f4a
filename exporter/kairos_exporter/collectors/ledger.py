"""CPU and disk writes, with reaped children counted and nothing counted twice.

When a process is reaped, its totals are added to its parent's. What was already charged for it
becomes a debt, which that growth pays off; the rest is the work of children that no sample saw.
"""

from dataclasses import dataclass, field

from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.process import Counters, Process, Role
from kairos_exporter.tracking.session import TrackedSession
from kairos_exporter.tracking.tracker import SWEEP_SECONDS, Tracker

# Positions in `Counters` that reaping adds to.
_INHERITED = range(1, len(Counters._fields))
_REAPED_CPU, _REAPED_EFFORT, _WRITTEN = map(
    Counters._fields.index, ("reaped_cpu", "reaped_effort", "written")
)


@dataclass
class Entries:
    """One sample's."""

    # The effort of children that came and went unseen, by their reaper.
    unseen_effort: dict[Process, float] = field(default_factory=dict)
    # The cores and bytes a second of what a tool or wrapper reaped, which no process shows.
    finished: dict[TrackedSession, tuple[float, float]] = field(default_factory=dict)


class Ledger:
    def __init__(self, system: Processes, tracker: Tracker) -> None:
        self._system = system
        self._tracker = tracker
        # Kept for one more sample: a parent may have been read just before it reaped.
        self._unpaid: list[tuple[Process, list[float]]] = []
        self._rated: list[Process] = []

    def settle(self, now: float, before: float | None) -> Entries:
        changes = self._tracker.table.changes
        readings = {process: self._read(process) for process in changes.moved}
        # After the readings, so that no growth is seen without the death that caused it.
        self._tracker.table.drop_reaped(p for p, r in readings.items() if r[1:] != p.counted[1:])
        growth = {
            process: [max(0, new - old) for new, old in zip(reading, process.counted, strict=True)]
            for process, reading in readings.items()
            if not process.gone
        }
        reapers = {process for process, grown in growth.items() if grown[_REAPED_EFFORT]}
        self._tracker.forget_gone()
        debts = [(process, self._debt(process)) for process in changes.gone]
        for process, debt in (*self._unpaid, *debts):
            _pay(process, debt, growth, reapers)
        self._unpaid = debts + [(p, d) for p, d in self._unpaid if any(d) and _awaits_zombie(p)]
        for process in changes.gone:
            if process.parent and process.parent in reapers and before is not None:
                _claim_last_moments(process, growth[process.parent], now - before)

        for process in self._rated:
            process.cpu_rate, process.write_rate = 0, process.write_rate and 0
        self._rated = list(growth)
        entries = Entries()
        for process, grown in growth.items():
            seconds = None if before is None else self._span(process, now, before)
            process.counted, process.counted_at = readings[process], now
            self._charge(process, Counters(*grown), seconds, entries)
        return entries

    def _read(self, process: Process) -> Counters:
        status, counted = process.status, process.counted
        writes = self._system.writes(process.pid) if self._tracker.may_read(process) else None
        if writes is None:
            process.write_rate = None
            return Counters(process.cpu, status.reaped_cpu, status.reaped_effort, *counted[3:])
        if process.write_rate is None:
            process.write_rate = 0
            if process.counted_at is not None and process.owner is None:
                # It has just come into scope, and what it wrote before is not news.
                process.counted = counted._replace(written=writes[0], cancelled=writes[1])
        return Counters(process.cpu, status.reaped_cpu, status.reaped_effort, *writes)

    def _debt(self, process: Process) -> list[float]:
        counted = process.counted
        writes = counted[3:] if self._system.reaping_adds_writes else (0, 0)
        effort = counted.reaped_effort + process.status.effort
        return [0, counted.cpu + counted.reaped_cpu, effort, *writes]

    def _span(self, process: Process, now: float, before: float) -> float:
        """The time that its growth covers. A quiet outsider is probed only in its turn."""
        watched = process.owner or process in self._tracker.lively or process.counted_at is None
        since = before if watched else max(process.counted_at or 0, now - SWEEP_SECONDS)
        return max(now - since, 1e-3)

    def _charge(
        self, process: Process, grown: Counters, span: float | None, entries: Entries
    ) -> None:
        cpu, written = grown.cpu + grown.reaped_cpu, grown.written
        if grown.reaped_effort > 0.5:
            entries.unseen_effort[process] = grown.reaped_effort
        if session := process.owner:
            totals = session.totals
            totals.cpu += grown.reaped_cpu if process.role is Role.WRAPPER else cpu
            totals.written += written
            totals.cancelled += grown.cancelled
            if process.role is not Role.COMMAND:
                is_tool = process.role is Role.TOOL
                cpu = grown.cpu if is_tool else 0
                written = self._own_writes(process, written) if is_tool else 0
                totals.tool_cpu += cpu
                totals.tool_written += written
                if span:
                    cores, rate = entries.finished.get(session, (0, 0))
                    rate += (grown.written - written) / span
                    entries.finished[session] = cores + grown.reaped_cpu / span, rate
        if span:
            process.cpu_rate = cpu / span
            if process.write_rate is not None:
                process.write_rate = written / span

    def _own_writes(self, process: Process, written: float) -> float:
        """A tool's counter takes in its commands' writes, for which it must not be blamed."""
        if not written or not self._system.reaping_adds_writes:
            return written
        before, process.own_written = process.own_written, self._system.own_writes(process.pid)
        if (ahead := process.own_written - before - written) > 0:
            # What it has written since its counter was read belongs to the next sample.
            latest, _ = self._system.writes(process.pid) or (0, 0)
            process.own_written -= int(min(ahead, max(0, latest - process.counted.written)))
        # Threads that have ended drop out of that sum, so it is trusted only when it is needed.
        needed = process.children or self._has_reaped(process)
        return min(written, max(0, process.own_written - before)) if needed else written

    def _has_reaped(self, process: Process) -> bool:
        if process.status.reaped_effort:
            return True
        # Its status is older than its counter, which may already hold its first command.
        latest = self._system.status(process.pid)
        return latest is not None and latest.reaped_effort > 0


def _pay(
    debtor: Process, debt: list[float], growth: dict[Process, list[float]], reapers: set[Process]
) -> None:
    """Its nearest living ancestor pays first. If it was orphaned unseen, a higher one does."""
    living = (ancestor for ancestor in debtor.lineage() if not ancestor.gone)
    for height, ancestor in enumerate(living):
        if height and ancestor.owner is None and ancestor.parent is not None:
            continue
        if (grown := growth.get(ancestor)) and (height == 0 or ancestor in reapers):
            for at in _INHERITED:
                paid = min(debt[at], grown[at])
                debt[at] -= paid
                grown[at] -= paid


def _awaits_zombie(debtor: Process) -> bool:
    """Only root can read a zombie's writes, so they show when it is reaped in its turn."""
    return next((p.status.zombie for p in debtor.lineage() if not p.gone), False)


def _claim_last_moments(process: Process, grown: list[float], seconds: float) -> None:
    """Takes what it used after the last sample back from a reaper outside its session.

    A shared daemon or init has other children too, so it takes no more than its last pace allows.
    """
    if process.left is None or (process.parent and process.parent.owner is process.left):
        return
    cpu = min(grown[_REAPED_CPU], (process.cpu_rate or 0) * seconds)
    written = min(grown[_WRITTEN], (process.write_rate or 0) * seconds)
    grown[_REAPED_CPU] -= cpu
    grown[_WRITTEN] -= written
    process.left.totals.cpu += cpu
    process.left.totals.written += written
