"""Deciding which session a process belongs to."""

import os
from collections.abc import Iterable

from kairos_core.agents.kairos_run import RUN
from kairos_core.agents.recogniser import Kind, Recogniser
from kairos_core.agents.recognisers import recognisers
from kairos_core.clock import Clock
from kairos_core.settings.sessions import SessionSettings
from kairos_core.units import MINUTE
from kairos_exporter.patience import Patience
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.candidate import Candidate, Scope
from kairos_exporter.tracking.daemons import Daemons
from kairos_exporter.tracking.markers import Markers
from kairos_exporter.tracking.process import Process, Role
from kairos_exporter.tracking.registries import Registries
from kairos_exporter.tracking.roster import Roster
from kairos_exporter.tracking.session import TrackedSession, assign
from kairos_exporter.tracking.table import ProcessTable
from kairos_exporter.tracking.tools import Tools

MAX_DEPARTED_LEADERS = 256
# After this, a leader's pid may have gone to a stranger who began a Unix session of the same id.
ORPHANS_WITHIN = MINUTE


class Ownership:
    def __init__(
        self, system: Processes, table: ProcessTable, roster: Roster, clock: Clock
    ) -> None:
        self._system = system
        self._table = table
        self._roster = roster
        self._clock = clock
        daemons = Daemons(roster, clock)
        # A tool's files may lie on a dead mount, and a process that waits for one may hold the
        # lock behind its command line.
        self.patience = Patience("ownership")
        self._unread: set[Process] = set()
        self._tools = Tools(system, table, roster, daemons, self.patience)
        self._markers = Markers(table, roster, daemons, clock)
        self._registries = Registries(self.patience)
        self._recognisers = recognisers(())
        self.scope = Scope(())
        # The owners of members that led a Unix session, and when those members ended.
        self._departed_leaders: dict[int, tuple[str, float]] = {}
        # Kairos is no session's, even when one started it: a session's leftovers get stopped.
        forked = system.arguments(os.getppid()) == system.arguments(os.getpid())
        self._own_pids = {os.getpid(), os.getppid()} if forked else {os.getpid()}

    def configure(self, settings: SessionSettings) -> None:
        self._recognisers = recognisers(settings.tools)
        self.scope = Scope(settings.only_under)
        self._roster.confine(self.scope)
        self._tools.known = {p: last for p, last in self._tools.known.items() if p.owner}
        for process in self._table.by_pid.values():
            process.examined_as = None

    def examine(self, processes: Iterable[Process]) -> None:
        """Places those that are new or may run a new program, and finds registered sessions."""
        commands, hosted = [], []
        for candidate in self._readable(processes):
            # What a daemon runs waits until the terminals and its conversations are known.
            if any(ancestor.daemon_of for ancestor in candidate.process.lineage()):
                hosted.append(candidate)
            elif self._examine(candidate):
                commands.append(candidate)
        registered = self._find_registered()
        self._tools.follow(self.scope)
        if hosted:
            commands += filter(self._examine, hosted)
            registered |= self._find_registered()
        # Markers are looked up again, now that every running session has been found.
        for candidate in commands:
            if candidate.process.markers and (registered or candidate.process.owner is None):
                self._place(candidate, last_chance=True)

    def forget(self, process: Process) -> None:
        self._registries.forget(process)
        self._tools.known.pop(process, None)
        if process.owner and process.status.unix_session == process.pid:
            self._departed_leaders[process.pid] = process.owner.id, self._clock.now()
            if len(self._departed_leaders) > MAX_DEPARTED_LEADERS:
                del self._departed_leaders[next(iter(self._departed_leaders))]
        process.left = process.owner
        assign(process, None)

    def _readable(self, processes: Iterable[Process]) -> list[Candidate]:
        """Those that are due and whose command lines could be read, oldest first."""
        due = {p for p in processes if p.looks_due or p.examined_as != p.status.image}
        due = {p for p in due | self._unread | self._tools.unanswered if not p.gone}
        self._tools.unanswered.clear()
        candidates = (Candidate(self._system, process) for process in due)
        read = self.patience.map(lambda candidate: candidate.command, candidates, str)
        self._unread = due - {candidate.process for candidate in read}
        return sorted(read, key=lambda candidate: (candidate.start, candidate.pid))

    def _find_registered(self) -> bool:
        found = [
            self._tools.recognise(tool, Kind.SESSION, Candidate(self._system, process), self.scope)
            for tool, process in self._registries.entries()
            if process not in self._tools.known
        ]
        return any(found)

    def _examine(self, candidate: Candidate) -> bool:
        """Returns whether it is an ordinary process, and one that may be read."""
        process = candidate.process
        process.looks_due = max(0, process.looks_due - 1)
        if process.pid in self._own_pids:
            return False
        process.examined_as, process.application = process.status.image, ""
        self._departed_leaders.pop(process.pid, None)
        if process in self._tools.known:
            return False
        owner = process.owner or self._inherited(process)
        tool, kind = self._match(candidate)
        if kind in (Kind.DAEMON, Kind.HELPER):
            process.daemon_of, owner = tool.tool, None
            self._roster.hand_over(process, None)
        # A daemon also runs commands for sessions that are out of scope.
        if (owner is None or owner.info.shared) and not self.scope.holds(candidate.folder):
            return False
        self._markers.note(candidate)
        self._registries.note(process, candidate.environment)
        if kind is Kind.HELPER or (
            kind and self._tools.recognise(tool, kind, candidate, self.scope)
        ):
            return False
        self._place(candidate)
        return True

    def _place(self, candidate: Candidate, last_chance: bool = False) -> None:
        process, parent = candidate.process, candidate.process.parent
        if process.role is not Role.COMMAND:
            return
        # An orphan keeps its owner, who may be closer than any that its markers name.
        at_home = parent and parent.owner is process.owner and parent.role is not Role.WRAPPER
        if process.owner is None or at_home:
            owner = self._markers.named_by(candidate) or self._inherited(process)
            if owner is None and last_chance:
                owner = self._markers.unseen_session(candidate)
            self._roster.hand_over(process, owner)

    def _match(self, candidate: Candidate) -> tuple[Recogniser, Kind | None]:
        command = candidate.command
        for tool in self._recognisers:
            if kind := tool.match(command):
                return tool, kind
        return RUN, None

    def _inherited(self, process: Process) -> TrackedSession | None:
        parent, unix_session = process.parent, process.status.unix_session
        if parent and (parent.owner or parent.status.unix_session == unix_session):
            return parent.owner
        # Even an orphan with an empty environment keeps its Unix session.
        leader = self._table.by_pid.get(unix_session)
        if leader is not None:
            return leader.owner
        identity, departed_at = self._departed_leaders.get(unix_session, ("", 0))
        if (owner := self._roster.get(identity)) is None:
            return None
        prompt = self._system.started_at(process.status.start) <= departed_at + ORPHANS_WITHIN
        # The id is not given out again while a process has it.
        held = (member.status.unix_session == unix_session for member in owner.members)
        return owner if prompt or any(held) else None
