"""The exporter: samples on a schedule, and answers every thread's questions about the latest."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from kairos_core.clock import Clock
from kairos_core.evidence import Command
from kairos_core.features import Check, Feature, Status
from kairos_core.home import Home
from kairos_core.loops import Loop
from kairos_core.sessions import Session
from kairos_core.settings.model import CurrentSettings
from kairos_core.snapshot import Snapshot
from kairos_core.units import DAY, MINUTE
from kairos_exporter.collectors.temp_folders import TempFolders
from kairos_exporter.measurement import Measurement
from kairos_exporter.members import FINISHED, Member, commands_of
from kairos_exporter.pace import Pace
from kairos_exporter.system import native_system
from kairos_exporter.system.interface import System
from kairos_exporter.tracking.store import SessionStore
from kairos_exporter.tracking.tracker import Tracker

if TYPE_CHECKING:
    from prometheus_client import Metric

log = logging.getLogger(__name__)

MAX_PID = 2**22
# Commands come and go all the time, and most can be placed again without the store.
ROUTINE_SAVE_SECONDS = 5 * MINUTE


class Sampler(Feature):
    """With `read_only`, it uses what the daemon has stored and stores nothing itself."""

    def __init__(
        self,
        home: Home,
        settings: CurrentSettings,
        clock: Clock,
        read_only: bool = False,
        system: System | None = None,
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._read_only = read_only
        self.system = system or native_system()
        self._store = SessionStore(home.state, self.system.processes.boot)
        self._tracker = Tracker(self.system.processes, self._store, settings, clock)
        self._temp = TempFolders(lambda: self._sessions, settings)
        self._measurement = Measurement(self.system, self._tracker, self._temp, clock)
        self._pace = Pace()
        self._lock = threading.RLock()
        self._subscribers: list[Callable[[], None]] = []
        self._snapshot: Snapshot | None = None
        self._sessions: tuple[Session, ...] = ()
        self._saver = Loop("session_store", self._save, patience=10 * MINUTE)
        self.loops = [Loop("sampler", self._tick), self._temp.loop, self._saver]

    def subscribe(self, sampled: Callable[[], None]) -> None:
        """`sampled` is called after every sample, in the sampler's thread."""
        self._subscribers.append(sampled)

    def sample(self) -> Snapshot:
        """Rates need two samples, so the first has none."""
        snapshot = self._measure()
        for sampled in self._subscribers:
            try:
                sampled()
            except Exception:
                log.exception("%r failed after a sample", sampled)
        return snapshot

    def refresh(self, pid: int | None = None) -> None:
        """Finds the sessions and processes that have begun or ended, and measures nothing."""
        with self._lock:
            self._tracker.refresh(pid)
            self._publish()

    def snapshot(self) -> Snapshot:
        return self._snapshot or self._measure()

    def sessions(self) -> Sequence[Session]:
        self.refresh()
        return self._sessions

    def ended_sessions(self) -> Sequence[Session]:
        """Those that are remembered, with or without processes left, oldest first."""
        with self._lock:
            self.refresh()
            ended = [session.info for session in self._tracker.roster.past.values()]
            ended += [session for session in self._sessions if session.ended_at is not None]
            # A conversation that has been resumed uses its temp folder again.
            used = {f for s in self._sessions if s.ended_at is None for f in s.temp_folders}
        return [
            replace(s, temp_folders=tuple(f for f in s.temp_folders if f not in used))
            for s in ended
        ]

    def owner(self, pid: int) -> str | None:
        if not 0 < pid <= MAX_PID:
            return None
        with self._lock:
            self.refresh(pid)
            process = self._tracker.table.by_pid.get(pid)
            return process.owner.id if process and process.owner else None

    def commands(self, session: str) -> Sequence[Command]:
        with self._lock:
            if (tracked := self._tracker.roster.listed.get(session)) is None:
                return []
            commands = commands_of(tracked.members, session)
            cores, rate = self._measurement.entries.finished.get(tracked, (0, 0))
        if cores or rate:
            commands.append(Command(FINISHED, session, (), cpu_cores=cores, disk_write_rate=rate))
        return commands

    def members(self, session: str | None = None) -> Sequence[Member]:
        """The processes of one session, or of all, as they are now and with their latest rates."""
        with self._lock:
            self.refresh()
            wanted = [s for s in self._tracker.roster.listed.values() if session in (None, s.id)]
            self._tracker.table.probe([process for s in wanted for process in s.members])
            return [Member.of(p) for s in wanted for p in s.members if p.is_running]

    def command_lines(self, members: Iterable[Member]) -> Mapping[int, Sequence[str]]:
        """By pid, of those that answer in time: a process that waits for memory may not."""
        pids = (member.pid for member in members)
        with self._lock:
            patience = self._tracker.ownership.patience
            return patience.map(self.system.processes.arguments, pids, "pid {}".format)

    def outsiders(self) -> Sequence[Member]:
        """The processes outside all sessions. Under `only_under`, look no closer at them."""
        with self._lock:
            processes = self._tracker.table.by_pid.values()
            return [Member.of(p) for p in processes if p.owner is None and p.is_running]

    def collect(self) -> Iterable["Metric"]:
        from kairos_core.metrics import to_metrics

        yield from to_metrics(self.snapshot())
        yield from self._measurement.outcomes.metrics()

    def checks(self) -> Iterator[Check]:
        self.snapshot()
        failures = self._measurement.outcomes.failures()
        for subject, failure in failures.items():
            mend = "until that is mended, these figures are left out"
            yield Check("Measuring", subject, Status.PROBLEM, failure, mend)
        with self._lock:
            stuck = sorted(map(str, self._tracker.ownership.patience.stuck.copy()))
        if stuck:
            finding = f"no answer from {', '.join(stuck)}, so sessions may be missed"
            yield Check("Measuring", "sessions", Status.PROBLEM, finding, "look for a dead mount")
        for subject, why in self.system.machine.limits().items():
            yield Check("Measuring", subject, Status.WARNING, why)
        if working := [name for name in self._measurement.outcomes.latest if name not in failures]:
            yield Check("Measuring", "collectors", Status.OK, ", ".join(working))
        for folder in self._settings().sessions.only_under:
            if not folder.is_dir():
                finding = f"{folder} is not a folder, so no session can be found in it"
                yield Check("Measuring", "only_under", Status.WARNING, finding, "mend the path")

    def close(self) -> None:
        self._temp.close()
        self._save()
        self._measurement.close()
        self._tracker.ownership.patience.close()

    def _tick(self) -> float:
        began = self._clock.awake()
        available = self.sample().host.memory_available_bytes
        interval = self._pace.interval(self._settings(), began, available)
        return max(interval / 10, interval - (self._clock.awake() - began))

    def _measure(self) -> Snapshot:
        with self._lock:
            self._snapshot = self._measurement.take(self._settings().measuring)
            self._publish()
            return self._snapshot

    def _publish(self) -> None:
        sessions = tuple(session.info for session in self._tracker.roster.listed.values())
        changed, self._sessions = sessions != self._sessions, sessions
        if self._tracker.take_orphaned() or changed:
            self._saver.wake()

    def _save(self) -> float:
        with self._lock:
            if self._read_only or not self._tracker.has_looked:
                return DAY
            files = self._store.describe(self._tracker.roster)
        self._store.write(files)
        return ROUTINE_SAVE_SECONDS
