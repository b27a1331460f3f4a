"""Splitting a shared daemon's work between the conversations that it runs.

No tool says which terminal shows which conversation, so they are paired by folder. Two terminals
in one folder may be paired the wrong way round, which swaps only the terminals' own use: commands
go by their marker, and an ask goes to the conversation.
"""

import math
from collections.abc import Mapping

from kairos_core.clock import Clock
from kairos_exporter.paths import is_within
from kairos_exporter.tracking.candidate import Candidate, Scope
from kairos_exporter.tracking.identity import session_id
from kairos_exporter.tracking.process import Process
from kairos_exporter.tracking.roster import Roster, locations_of
from kairos_exporter.tracking.session import TrackedSession

# What each tool calls the mode of a session on its daemon.
_MODES = {"codex": "daemon", "opencode": "2"}


class Daemons:
    def __init__(self, roster: Roster, clock: Clock) -> None:
        self._roster = roster
        self._clock = clock

    def host(
        self, daemon: Process, conversation: str, folder: str, witness: Candidate
    ) -> TrackedSession:
        """The session of a conversation. The witness is the daemon, or a command that it runs."""
        session = self._roster.with_conversation(daemon.daemon_of, conversation)
        if session is None or not session.is_live:
            session = self._terminal(daemon, folder, witness) or session
        # What goes on after its terminal has closed is that session's leftovers.
        if session is None or (not session.is_live and not session.is_client):
            session = self._without_terminal(daemon, conversation, folder, witness)
        self._roster.relist(session)
        self._roster.converse(session, conversation)
        session.daemon = daemon
        session.change(pid=daemon.pid)
        return session

    def load(self, daemon: Candidate, hosted: Mapping[str, str], scope: Scope) -> None:
        """Takes a daemon's own list of its open conversations, each with its folder."""
        for conversation, folder in hosted.items():
            known = self._roster.with_conversation(daemon.process.daemon_of, conversation)
            is_placed = known and known.is_live and known.daemon is daemon.process
            if not is_placed and scope.holds(folder):
                self.host(daemon.process, conversation, folder, daemon)
        for session in self._roster.listed.values():
            if session.daemon is daemon.process:
                was_loaded, session.is_loaded = (
                    session.is_loaded,
                    session.info.conversation in hosted,
                )
                if was_loaded and not session.is_loaded and session.active_at is not None:
                    session.active_at = -math.inf

    def _terminal(self, daemon: Process, folder: str, witness: Candidate) -> TrackedSession | None:
        profile = _profile(locations_of(witness))
        near = [
            session
            for session in self._roster.listed.values()
            if session.is_client and session.is_live and session.info.tool == daemon.daemon_of
            if _profile(session.info.environment) == profile
            if is_within(folder, session.info.folder)
        ]
        nearest = max((session.info.folder for session in near), key=len, default="")
        near = [session for session in near if session.info.folder == nearest]
        if free := [session for session in near if not session.conversations]:
            return min(free, key=lambda session: session.info.started_at)
        # The folder's only terminal, with nothing running, has had its conversation cleared.
        return near[0] if len(near) == 1 and not near[0].has_commands else None

    def _without_terminal(
        self, daemon: Process, conversation: str, folder: str, witness: Candidate
    ) -> TrackedSession:
        tool = daemon.daemon_of
        session = self._roster.open(session_id(tool, conversation), tool, witness, folder)
        if not session.info.name:
            session.change(started_at=self._clock.now(), mode=_MODES.get(tool, ""))
        if daemon.owner:
            session.change(executable=daemon.owner.info.executable)
        self._roster.name(session)
        session.active_at = self._clock.awake()
        return session


def _profile(locations: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in locations.items() if name.endswith("HOME")}
