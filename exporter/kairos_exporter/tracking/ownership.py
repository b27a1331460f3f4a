"""Deciding which session a process belongs to."""

import os
from collections.abc import Iterable

from kairos_core.agents.kairos_run import RUN
from kairos_core.agents.recogniser import Description, Kind, Recogniser
from kairos_core.agents.recognisers import recognisers
from kairos_core.clock import Clock
from kairos_core.settings.sessions import SessionSettings
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.candidate import Candidate, Scope
from kairos_exporter.tracking.daemons import Daemons
from kairos_exporter.tracking.identity import id_of_process
from kairos_exporter.tracking.markers import Markers
from kairos_exporter.tracking.process import Process, Role
from kairos_exporter.tracking.registries import Registries, Stamp, stamp_of
from kairos_exporter.tracking.roster import Roster, locations_of
from kairos_exporter.tracking.session import TrackedSession, assign
from kairos_exporter.tracking.table import ProcessTable

MAX_DEPARTED_LEADERS = 256


class Ownership:
    def __init__(
        self, system: Processes, table: ProcessTable, roster: Roster, clock: Clock
    ) -> None:
        self._system = system
        self._table = table
        self._roster = roster
        self._daemons = Daemons(roster, clock)
        self._markers = Markers(table, roster, self._daemons, clock)
        self._registries = Registries()
        self._recognisers = recognisers(())
        self.scope = Scope(())
        # For each tool's process: its last description, and the stamp of what that came from.
        self._described: dict[Process, tuple[Recogniser, Description, Stamp]] = {}
        # The owners of members that led a Unix session, whose orphans may still turn up.
        self._departed_leaders: dict[int, TrackedSession] = {}
        # Kairos is no session's, even when one started it: a session's leftovers get stopped.
        forked = system.arguments(os.getppid()) == system.arguments(os.getpid())
        self._own_pids = {os.getpid(), os.getppid()} if forked else {os.getpid()}

    def configure(self, settings: SessionSettings) -> None:
        self._recognisers = recognisers(settings.tools)
        self.scope = Scope(settings.only_under)
        self._roster.confine(self.scope)
        self._described = {p: last for p, last in self._described.items() if p.owner}
        for process in self._table.by_pid.values():
            process.examined_as = None

    def examine(self, processes: Iterable[Process]) -> None:
        """Places those that are new or may run a new program, and finds registered sessions."""
        due = [p for p in processes if p.looks_due or p.examined_as != p.status.image]
        due.sort(key=lambda process: (process.status.start, process.pid))
        candidates = [Candidate(self._system, process) for process in due]
        for candidate in candidates:
            self._examine(candidate)
        for tool, process in self._registries.entries():
            if process not in self._described:
                self._recognise(tool, Kind.SESSION, Candidate(self._system, process))
        self._describe_again()
        # Last, when every running session has had its chance to be found.
        for candidate in candidates:
            if candidate.process.owner is None and candidate.process.markers:
                self._place_stray(candidate)

    def forget(self, process: Process) -> None:
        self._registries.forget(process)
        self._described.pop(process, None)
        if process.owner and process.status.unix_session == process.pid:
            self._departed_leaders[process.pid] = process.owner
            if len(self._departed_leaders) > MAX_DEPARTED_LEADERS:
                del self._departed_leaders[next(iter(self._departed_leaders))]
        process.left = process.owner
        assign(process, None)

    def _examine(self, candidate: Candidate) -> None:
        process = candidate.process
        process.looks_due = max(0, process.looks_due - 1)
        process.examined_as, process.application = process.status.image, ""
        self._departed_leaders.pop(process.pid, None)
        if process.gone or process.pid in self._own_pids or process in self._described:
            return
        inherited = process.owner or self._inherited(process)
        tool, kind = self._match(candidate)
        if kind in (Kind.DAEMON, Kind.HELPER):
            process.daemon_of = tool.tool
            inherited = None
            self._hand_over(process, None)
        # A daemon also runs commands for sessions that are out of scope.
        if (inherited and not inherited.info.shared) or self.scope.holds(candidate.folder):
            self._markers.note(candidate)
            self._registries.note(process, candidate.environment)
            recognised = kind is Kind.HELPER or (kind and self._recognise(tool, kind, candidate))
            if not recognised and process.role is Role.COMMAND:
                settled = process.owner and not process.looks_due and not process.owner.info.shared
                named = None if settled else self._markers.named_by(candidate)
                self._hand_over(process, named or inherited)

    def _match(self, candidate: Candidate) -> tuple[Recogniser, Kind | None]:
        command = candidate.command
        for tool in self._recognisers:
            if kind := tool.match(command):
                return tool, kind
        return RUN, None

    def _inherited(self, process: Process) -> TrackedSession | None:
        if process.parent and (process.parent.owner or process.parent.daemon_of):
            return process.parent.owner
        # Even an orphan with an empty environment keeps its Unix session.
        leader = self._table.by_pid.get(process.status.unix_session)
        if leader is not None:
            return leader.owner
        owner = self._departed_leaders.get(process.status.unix_session)
        return owner and self._roster.get(owner.id)

    def _place_stray(self, candidate: Candidate) -> None:
        process = candidate.process
        if not process.daemon_of and self.scope.holds(candidate.folder):
            owner = self._markers.named_by(candidate) or self._markers.unseen_session(candidate)
            self._hand_over(process, owner)

    def _hand_over(
        self, process: Process, owner: TrackedSession | None, role: Role = Role.COMMAND
    ) -> None:
        """Gives it a new owner, along with the commands under it that shared its old one."""
        former = process.owner
        if process.gone or (owner is former and role is process.role):
            return
        if owner is not None:
            self._roster.relist(owner)
        assign(process, owner, role)
        # So that it is measured as a member, even if it never runs again.
        self._table.changes.moved[process] = None
        # What a daemon runs is placed one by one, by marker.
        below = [] if owner is former or process.daemon_of else list(process.children or ())
        while below:
            child = below.pop()
            free = child.role is Role.COMMAND and not child.daemon_of
            if free and child.owner is former and child.pid not in self._own_pids:
                assign(child, owner)
                self._table.changes.moved[child] = None
                below += child.children or ()

    def _recognise(self, tool: Recogniser, kind: Kind, candidate: Candidate) -> bool:
        process = candidate.process
        if not self.scope.holds(candidate.folder):
            return False
        launched = None if kind is Kind.DAEMON else _launched_by(process, tool)
        # A worker that a tool forks looks just like the tool.
        if launched is None and _is_copy(candidate, tool, self._system):
            return False
        description = tool.describe(candidate)
        if description is None:
            return False
        folder = description.folder if self.scope.holds(description.folder) else candidate.folder
        identity = id_of_process(self._system, process.pid, candidate.start)
        session = launched or self._roster.open(identity, tool.tool, candidate, folder or "")
        self._hand_over(process, session, Role.WRAPPER if tool is RUN else Role.TOOL)
        session.change(
            tool=tool.tool,
            pid=process.pid,
            executable=candidate.executable,
            environment=locations_of(candidate),
        )
        if kind is Kind.DAEMON:
            session.change(shared=True, project="")
            self._roster.name(session, f"{tool.tool}-daemon")
        elif launched and process.parent:
            # From here on the child speaks for the session.
            self._described[process.parent] = (tool, Description(), None)
        self._apply(tool, candidate, description, None)
        return True

    def _describe_again(self) -> None:
        for process, (tool, last, stamp) in list(self._described.items()):
            if not last.changes_with:
                continue
            now = stamp_of(last.changes_with)
            if now != stamp or (last.unsettled and process in self._table.changes.moved):
                candidate = Candidate(self._system, process)
                self._apply(tool, candidate, tool.describe(candidate) or last, now)

    def _apply(
        self, tool: Recogniser, candidate: Candidate, description: Description, stamp: Stamp
    ) -> None:
        if (session := candidate.process.owner) is None:
            return
        self._described[candidate.process] = (tool, description, stamp)
        session.is_client = description.is_client and not session.info.shared
        session.change(mode=description.mode)
        # The name given to `kairos run` stands, whatever the tool under it calls itself.
        wrapped = any(anchor.role is Role.WRAPPER for anchor in session.anchors)
        self._roster.name(session, "" if wrapped and session.given_name else description.name)
        self._roster.converse(session, description.conversation, description.temp_folder)
        if description.hosted is not None:
            self._daemons.load(candidate, description.hosted, self.scope)


def _launched_by(process: Process, tool: Recogniser) -> TrackedSession | None:
    """The session whose launcher, or whose `kairos run`, started this tool as its main child."""
    parent = process.parent
    if tool is RUN or parent is None or parent.owner is None or parent.daemon_of:
        return None
    if process.role is Role.TOOL:
        return process.owner
    if parent.role is Role.WRAPPER:
        eldest = min(parent.children or [process], key=lambda p: (p.status.start, p.pid))
        return parent.owner if eldest is process else None
    is_launcher = parent.role is Role.TOOL and parent.owner.info.tool == tool.tool
    return parent.owner if is_launcher and tool.has_launcher else None


def _is_copy(candidate: Candidate, tool: Recogniser, system: Processes) -> bool:
    """Whether it only repeats what an ancestor in the same session is."""
    parent = candidate.process.parent
    if parent is None or parent.owner is None or parent.daemon_of or tool.registry:
        return False
    same_tool = parent.owner.info.tool == tool.tool and tool.is_users_own
    return same_tool or system.arguments(parent.pid) == candidate.command.whole
