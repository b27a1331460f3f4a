"""One sample: the collectors in their order, and their figures gathered into a snapshot."""

from collections.abc import Iterator
from dataclasses import replace

from kairos_core.clock import Clock
from kairos_core.settings.measuring import MeasuringSettings
from kairos_core.snapshot import ApplicationSample, HostSample, MountSample, SessionSample, Snapshot
from kairos_exporter.collectors.applications import Applications
from kairos_exporter.collectors.ledger import Entries, Ledger
from kairos_exporter.collectors.memory import Memory
from kairos_exporter.collectors.mounts import Mounts
from kairos_exporter.collectors.network import Traffic
from kairos_exporter.collectors.outcomes import Outcomes
from kairos_exporter.collectors.starts import count_starts
from kairos_exporter.collectors.temp_folders import TempFolders
from kairos_exporter.figures import Figures
from kairos_exporter.system.interface import System
from kairos_exporter.tracking.session import Totals, TrackedSession
from kairos_exporter.tracking.table import Changes
from kairos_exporter.tracking.tracker import Tracker


class Measurement:
    def __init__(self, system: System, tracker: Tracker, temp: TempFolders, clock: Clock) -> None:
        self._system = system
        self._tracker = tracker
        self._temp = temp
        self._clock = clock
        self._ledger = Ledger(system.processes, tracker)
        self._memory = Memory(system.processes, tracker)
        self._traffic = Traffic(system.network)
        self._applications = Applications(system.processes, tracker)
        self._mounts = Mounts(system.machine)
        self.outcomes = Outcomes()
        self.entries = Entries()
        self._figures: dict[TrackedSession, Figures] = {}
        self._unattributed_starts = 0.0
        self._awake: float | None = None
        self._time = 0.0

    def take(self, settings: MeasuringSettings) -> Snapshot:
        now, time = self._clock.awake(), self._clock.now()
        elapsed = 0 if self._awake is None else now - self._awake
        run = self.outcomes.of
        host = HostSample()
        mounts: tuple[MountSample, ...] = ()
        applications: tuple[ApplicationSample, ...] = ()
        with run("processes"):
            self._tracker.advance()
            self.entries = self._ledger.settle(now, self._awake)
            if self._awake is not None:
                unseen = self.entries.unseen_effort
                self._unattributed_starts += count_starts(self._tracker.table.changes, unseen)
        changes = self._tracker.take_changes()
        sessions = list(self._tracker.roster.listed.values())
        with run("memory"):
            self._memory.measure(changes, elapsed, settings.memory_budget)
        with run("descriptors"):
            self._count_descriptors(changes)
        with run("network"):
            self._traffic.measure(changes.moved, elapsed)
        with run("applications"):
            applications = self._applications.measure(changes, settings.applications)
        with run("host"):
            host = self._system.machine.host(settings.pressure)
        with run("mounts"):
            mounts = self._mounts.measure([session.info for session in sessions])
            if stuck := self._mounts.stuck:
                raise TimeoutError(f"{', '.join(stuck)} does not answer")

        samples = tuple(self._sample(sessions, now, elapsed))
        self._awake, self._time = now, time
        heard = "network" not in self.outcomes.failures()
        host = replace(
            host,
            unattributed_network_bytes=self._traffic.unattributed_bytes if heard else None,
            unattributed_process_starts=round(self._unattributed_starts),
        )
        return Snapshot(time, host, samples, mounts, applications)

    def close(self) -> None:
        for part in (self._memory, self._mounts, self._system.network, self._system.machine):
            part.close()

    def _count_descriptors(self, changes: Changes) -> None:
        for process in changes.moved:
            if process.owner:
                process.descriptors = self._system.processes.descriptors(process.pid) or 0

    def _sample(
        self, sessions: list[TrackedSession], now: float, elapsed: float
    ) -> Iterator[SessionSample]:
        unmeasured = list(self.outcomes.failures())
        if not self._system.processes.counts_writes:
            unmeasured.append("disk writes")
        known, self._figures = self._figures, {}
        for session in sessions:
            # All that a session has used counts towards a rate only if it has just begun.
            has_rate = session in known or session.info.started_at >= self._time - 1
            if session.restored:
                # Part of its use has gone with its processes, and a small fall in a counter
                # would be read as a reset followed by a lifetime's use at once.
                session.totals, session.restored, has_rate = Totals(), False, False
            self._figures[session] = figures = known.get(session) or Figures(session)
            yield figures.sample(
                now,
                elapsed if has_rate else 0,
                unmeasured,
                connections=self._traffic.connections[session],
                temp_bytes=self._temp.size_of(session.info),
            )
