"""The session that a process's environment names."""

from collections.abc import Mapping

from kairos_core.agents.kairos_run import RUN
from kairos_core.agents.recogniser import CONVERSATION_ID, Recogniser
from kairos_core.agents.recognisers import MARKERS
from kairos_core.clock import Clock
from kairos_exporter.tracking.candidate import Candidate
from kairos_exporter.tracking.daemons import Daemons
from kairos_exporter.tracking.identity import session_id
from kairos_exporter.tracking.process import NO_MARKERS, Process, Role
from kairos_exporter.tracking.roster import Roster
from kairos_exporter.tracking.session import TrackedSession
from kairos_exporter.tracking.table import ProcessTable

_TOOLS = list({id(tool): tool for tool in MARKERS.values()}.values())


class Markers:
    def __init__(self, table: ProcessTable, roster: Roster, daemons: Daemons, clock: Clock) -> None:
        self._table = table
        self._roster = roster
        self._daemons = daemons
        self._clock = clock

    def note(self, candidate: Candidate) -> None:
        process = candidate.process
        found = {k: v for k, v in candidate.environment.items() if k in MARKERS} or NO_MARKERS
        inherited = process.parent.markers if process.parent else NO_MARKERS
        process.markers = inherited if found == inherited else found

    def named_by(self, candidate: Candidate) -> TrackedSession | None:
        """The innermost session that it names. What it shares with its parent is no news."""
        process, parent = candidate.process, candidate.process.parent
        if not process.markers:
            return None
        old = parent.markers if parent and (parent.owner or parent.daemon_of) else NO_MARKERS
        news = {
            MARKERS[name].tool for name, value in process.markers.items() if old.get(name) != value
        }
        if parent and parent.daemon_of:
            # Any other marker dates from the terminal that happened to start the daemon.
            news &= {parent.daemon_of}
        named = [self._resolve(tool, candidate) for tool in _TOOLS if tool.tool in news]
        return max(filter(None, named), key=lambda s: s.info.started_at, default=None)

    def unseen_session(self, candidate: Candidate) -> TrackedSession | None:
        """For an orphan of a session that came and went while Kairos was not looking."""
        process = candidate.process
        if not process.markers or not _is_orphan(process):
            return None
        for tool in reversed(_TOOLS):
            conversation = _conversation(tool, process.markers)
            # Its session may yet be running, where `only_under` hides it.
            if not conversation or self._is_running(tool, process):
                continue
            identity = conversation if tool is RUN else session_id(tool.tool, conversation)
            session = self._roster.open(identity, tool.tool, candidate, candidate.folder or "")
            session.change(ended_at=self._clock.now())
            self._roster.name(session)
            self._roster.converse(session, "" if tool is RUN else conversation)
            return session
        return None

    def _resolve(self, tool: Recogniser, candidate: Candidate) -> TrackedSession | None:
        process = candidate.process
        conversation = _conversation(tool, process.markers)
        if tool is RUN:
            return self._roster.get(conversation)
        daemon = next((p for p in process.lineage() if p.daemon_of or p.role is Role.TOOL), None)
        if conversation and daemon and daemon.daemon_of == tool.tool and not tool.registry:
            return self._daemons.host(daemon, conversation, candidate.folder or "", candidate)
        if known := self._roster.with_conversation(tool.tool, conversation):
            return known
        named = self._named_process(tool, process) or daemon
        if named and named.owner and named.owner.info.tool == tool.tool and not named.daemon_of:
            if not tool.registry:
                self._roster.converse(named.owner, conversation)
            return named.owner
        return None

    def _named_process(self, tool: Recogniser, process: Process) -> Process | None:
        pid = process.markers.get(tool.pid_marker, "")
        named = self._table.by_pid.get(int(pid)) if pid.isdecimal() and len(pid) < 10 else None
        # One that started later has merely taken over the pid.
        return named if named and named.status.start <= process.status.start else None

    def _is_running(self, tool: Recogniser, process: Process) -> bool:
        daemons = (p for p in self._table.by_pid.values() if p.daemon_of == tool.tool)
        return bool(self._named_process(tool, process) or (not tool.registry and any(daemons)))


def _conversation(tool: Recogniser, markers: Mapping[str, str]) -> str:
    values = (markers.get(name, "") for name in tool.markers)
    return next(filter(CONVERSATION_ID.fullmatch, values), "")


def _is_orphan(process: Process) -> bool:
    parent = process.parent
    return process.status.parent == 1 or (parent is not None and parent.status.name == "systemd")
