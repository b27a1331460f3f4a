"""The sessions: opening, naming, finding and ending them."""

import os
from itertools import count

from kairos_core.agents.kairos_run import WORKFLOW_VARIABLE
from kairos_core.agents.recognisers import LOCATIONS
from kairos_core.clock import Clock
from kairos_core.sessions import Session
from kairos_core.settings.measuring import MeasuringSettings
from kairos_core.text import printable
from kairos_exporter.paths import valid_text
from kairos_exporter.tracking.candidate import Candidate, Scope
from kairos_exporter.tracking.process import Process, Role
from kairos_exporter.tracking.session import TrackedSession, assign
from kairos_exporter.tracking.table import ProcessTable

MAX_NAME = 60
MAX_ENDED = 500
MAX_CONVERSATIONS = 100


class Roster:
    def __init__(self, table: ProcessTable, clock: Clock) -> None:
        self._table = table
        self._clock = clock
        # Live, or ended with processes left.
        self.listed: dict[str, TrackedSession] = {}
        # Ended with none, oldest first.
        self.past: dict[str, TrackedSession] = {}

    def get(self, identity: str) -> TrackedSession | None:
        return self.listed.get(identity) or self.past.get(identity)

    def with_conversation(self, tool: str, conversation: str) -> TrackedSession | None:
        """A conversation can be resumed, so the latest session to have had it."""
        for sessions in (self.listed, self.past):
            having = [s for s in sessions.values() if conversation in s.conversations]
            if having := [s for s in having if s.info.tool == tool]:
                return max(having, key=lambda s: (s.is_live, s.info.started_at))
        return None

    def open(self, identity: str, tool: str, first: Candidate, folder: str) -> TrackedSession:
        """A new session, or the one that has had this id."""
        if known := self.get(identity):
            self.relist(known)
            known.change(ended_at=None)
            return known
        info = Session(
            identity,
            name="",
            tool=tool,
            pid=first.pid,
            started_at=first.started_at,
            folder=valid_text(folder),
            project=printable(os.path.basename(folder) or folder, MAX_NAME),
            environment=locations_of(first),
            workflow_run=first.environment.get(WORKFLOW_VARIABLE, ""),
        )
        self.listed[identity] = session = TrackedSession(info)
        return session

    def relist(self, session: TrackedSession) -> None:
        if self.past.pop(session.id, None):
            self.listed[session.id] = session

    def hand_over(
        self, process: Process, owner: TrackedSession | None, role: Role = Role.COMMAND
    ) -> None:
        """Gives it a new owner, along with the commands under it that shared its old one."""
        former = process.owner
        if process.gone or (owner is former and role is process.role):
            return
        if owner is not None:
            self.relist(owner)
            placed_by_parent = process.parent is not None and process.parent.owner is owner
            self._table.orphaned |= not placed_by_parent and not process.markers
        moving = [(process, role)]
        while moving:
            member, role = moving.pop()
            assign(member, owner, role)
            # So that it is measured as what it now is, even if it never runs again.
            self._table.changes.moved[member] = None
            # What a daemon runs is placed by marker, and the unexamined may be daemons.
            if owner is not former and not member.daemon_of:
                moving += [
                    (child, Role.COMMAND)
                    for child in member.children or ()
                    if child.owner is former and child.role is Role.COMMAND
                    if child.examined_as is not None and not child.daemon_of
                ]

    def name(self, session: TrackedSession, given: str = "") -> None:
        given = printable(given, MAX_NAME)
        if session.info.name and given in ("", session.given_name):
            return
        session.given_name = given
        wanted = given or session.info.project or session.info.tool
        # A name that the user gives is not held up by the leftovers of its last bearer.
        others = (s for s in self.listed.values() if s is not session and (s.is_live or not given))
        taken = {other.info.name for other in others}
        names = (wanted if n == 1 else f"{wanted}-{n}" for n in count(1))
        session.change(name=next(name for name in names if name not in taken))

    def converse(self, session: TrackedSession, conversation: str, temp_folder: str = "") -> None:
        if conversation and conversation not in session.conversations:
            session.conversations = [*session.conversations, conversation][-MAX_CONVERSATIONS:]
        folders = session.info.temp_folders
        if temp_folder and temp_folder not in folders:
            folders = (*folders, temp_folder)[-MAX_CONVERSATIONS:]
        session.change(conversation=conversation or session.info.conversation, temp_folders=folders)

    def retire(self, settings: MeasuringSettings) -> None:
        """Ends the sessions whose tool has gone, and unlists those with nothing left."""
        for session in list(self.listed.values()):
            if session.is_live and not self._is_running(session, settings):
                session.change(ended_at=self._clock.now())
            if not session.is_live and all(p.status.zombie for p in session.members):
                self._release(session)
                self.past[session.id] = session
        forget_before = self._clock.now() - settings.remember_ended
        while (oldest := next(iter(self.past.values()), None)) and (
            len(self.past) > MAX_ENDED or (oldest.info.ended_at or 0) < forget_before
        ):
            del self.past[oldest.id]

    def confine(self, scope: Scope) -> None:
        """Forgets the sessions that work outside the scope."""
        self.past = {s.id: s for s in self.past.values() if scope.holds(s.info.folder)}
        for session in [s for s in self.listed.values() if not scope.holds(s.info.folder)]:
            self._release(session)

    def _release(self, session: TrackedSession) -> None:
        for process in list(session.members):
            assign(process, None)
        session.daemon = None
        del self.listed[session.id]

    def _is_running(self, session: TrackedSession, settings: MeasuringSettings) -> bool:
        if session.active_at is None:
            return any(anchor.is_running for anchor in session.anchors)
        if session.daemon is None or not session.daemon.is_running:
            return False
        if session.is_loaded or session.has_commands:
            session.active_at = self._clock.awake()
        return self._clock.awake() - session.active_at <= settings.idle_conversation


def locations_of(process: Candidate) -> dict[str, str]:
    return {name: value for name, value in process.environment.items() if name in LOCATIONS}
