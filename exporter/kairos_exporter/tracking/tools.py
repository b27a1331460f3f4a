"""The tools' own processes: opening a session for each, and keeping up with what it says."""

import os

from kairos_core.agents.kairos_run import RUN
from kairos_core.agents.recogniser import Description, Kind, Recogniser
from kairos_exporter.patience import Patience
from kairos_exporter.system.interface import Processes
from kairos_exporter.tracking.candidate import Candidate, Scope
from kairos_exporter.tracking.daemons import Daemons
from kairos_exporter.tracking.identity import id_of_process
from kairos_exporter.tracking.process import Process, Role
from kairos_exporter.tracking.registries import Stamp, stamp_of
from kairos_exporter.tracking.roster import Roster, locations_of
from kairos_exporter.tracking.session import TrackedSession
from kairos_exporter.tracking.table import ProcessTable

# Equals no file's, so that a new tool is described once more, after its stamp has been taken.
_UNREAD = object()


class Tools:
    def __init__(
        self,
        system: Processes,
        table: ProcessTable,
        roster: Roster,
        daemons: Daemons,
        patience: Patience,
    ) -> None:
        self._system = system
        self._table = table
        self._roster = roster
        self._daemons = daemons
        self._patience = patience
        # Each one's last description, and the stamp of the file that it changes with.
        self.known: dict[Process, tuple[Recogniser, Description, Stamp]] = {}
        # Those that may be tools, but whose files did not answer.
        self.unanswered: set[Process] = set()

    def recognise(self, tool: Recogniser, kind: Kind, candidate: Candidate, scope: Scope) -> bool:
        process = candidate.process
        if process.gone or not scope.holds(candidate.folder):
            return False
        if kind is Kind.SESSION and self._is_copy(candidate, tool):
            return False
        launched = self._launched_by(process, tool) if kind is Kind.SESSION else None
        if not (answer := self._patience.map(tool.describe, [candidate], str)):
            self.unanswered.add(process)
        if (description := answer.get(candidate)) is None:
            return False
        folder = description.folder if scope.holds(description.folder) else candidate.folder
        identity = id_of_process(self._system, process.pid, candidate.start)
        session = launched or self._roster.open(identity, tool.tool, candidate, folder or "")
        self._roster.hand_over(process, session, Role.WRAPPER if tool is RUN else Role.TOOL)
        session.change(
            tool=tool.tool,
            pid=(session.daemon or process).pid,
            executable=candidate.executable,
            environment=locations_of(candidate),
        )
        if kind is Kind.DAEMON:
            session.change(shared=True, project="")
            self._roster.name(session, f"{tool.tool}-daemon")
        elif launched and process.parent:
            # From here on the child speaks for the session.
            self.known[process.parent] = (tool, Description(), None)
        self._apply(tool, candidate, description, _UNREAD)
        return True

    def follow(self, scope: Scope) -> None:
        paths = {last.changes_with for _, last, _ in self.known.values() if last.changes_with}
        stamps = self._patience.map(stamp_of, paths, os.path.dirname)
        for process, (tool, last, stamp) in list(self.known.items()):
            if last.changes_with not in stamps:
                continue
            now = stamps[last.changes_with]
            if now != stamp or (last.unsettled and process in self._table.changes.moved):
                candidate = Candidate(self._system, process)
                if not (answer := self._patience.map(tool.describe, [candidate], str)):
                    continue
                said = answer[candidate] or last
                self._apply(tool, candidate, said, now)
                if said.hosted is not None:
                    self._daemons.load(candidate, said.hosted, scope)

    def _apply(
        self, tool: Recogniser, candidate: Candidate, said: Description, stamp: Stamp
    ) -> None:
        if (session := candidate.process.owner) is None:
            return
        self.known[candidate.process] = (tool, said, stamp)
        session.is_client = said.is_client and not session.info.shared
        session.change(mode=said.mode)
        # The name given to `kairos run` stands, whatever the tool under it calls itself.
        wrapped = any(anchor.role is Role.WRAPPER for anchor in session.anchors)
        self._roster.name(session, "" if wrapped and session.given_name else said.name)
        self._roster.converse(session, said.conversation, said.temp_folder)

    def _launched_by(self, process: Process, tool: Recogniser) -> TrackedSession | None:
        """The session whose launcher, or whose `kairos run`, started it as its main child."""
        parent = process.parent
        if tool is RUN or parent is None or parent.owner is None or parent.daemon_of:
            return None
        if parent.role is Role.WRAPPER:
            # Its other children are orphans that it has adopted.
            eldest = min(parent.children or [process], key=lambda p: (p.status.start, p.pid))
            return parent.owner if eldest is process else None
        # A launcher is a script, and unlike the tool it gives its child no Unix session.
        is_launcher = (
            parent.role is Role.TOOL
            and tool.has_launcher
            and parent.owner.info.tool == tool.tool
            and parent.status.unix_session == process.status.unix_session
            and Candidate(self._system, parent).command.is_script
        )
        return parent.owner if is_launcher else None

    def _is_copy(self, candidate: Candidate, tool: Recogniser) -> bool:
        """A worker, or a fork that has yet to start its own program, looks just like the tool."""
        parent = candidate.process.parent
        if parent is None or parent.owner is None or parent.daemon_of or tool.registry:
            return False
        above = Candidate(self._system, parent)
        if parent.owner.info.tool == tool.tool and tool is not RUN:
            runs_itself = parent.role is Role.TOOL and not above.command.is_script
            if tool.is_users_own or (runs_itself and above.executable == candidate.executable):
                return True
        forked = parent.status.image == candidate.process.status.image
        return forked and above.command.whole == candidate.command.whole
