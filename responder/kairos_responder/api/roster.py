"""Each session with its use, its usual, its alert and its ask: what three parts know of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from kairos_core.alerts import Severity
from kairos_core.ask_policy import blamed_sessions
from kairos_core.evidence import Command
from kairos_core.resources import Resource
from kairos_core.sessions import Session, find_session
from kairos_responder.context import Context
from kairos_responder.episodes import Episode

# Cores, bytes held, or bytes a second. None is unknown.
Levels = dict[Resource, float | None]


@dataclass(frozen=True)
class AlertBrief:
    id: int
    title: str
    severity: Severity
    resource: str | None


@dataclass(frozen=True)
class SessionRow:
    id: str
    name: str
    tool: str
    pid: int
    started_at: float
    folder: str
    project: str
    shared: bool
    ended_at: float | None
    conversation: str
    mode: str
    executable: str
    temp_folders: tuple[str, ...]
    workflow_run: str
    use: Levels
    commands: Sequence[Command]
    # The most severe alert that names it or blames it.
    alert: AlertBrief | None


class Roster:
    def __init__(self, context: Context) -> None:
        self._context = context

    def rows(self) -> list[SessionRow]:
        listed = self._context.exporter.sessions()
        return self._rows(sorted(listed, key=lambda s: (s.name.casefold(), s.id)))

    def row(self, wanted: str) -> SessionRow:
        return self._rows([find_session(self._context.exporter.sessions(), wanted)])[0]

    def _rows(self, sessions: Sequence[Session]) -> list[SessionRow]:
        exporter = self._context.exporter
        samples = {sample.session: sample for sample in exporter.snapshot().sessions}
        alerts = self._alerts()
        return [
            SessionRow(
                **{name: getattr(session, name) for name in _COPIED},
                use={r: sample.level(r) if sample else None for r in Resource},
                commands=exporter.commands(session.id),
                alert=alerts.get(session.id),
            )
            for session in sessions
            for sample in [samples.get(session.id)]
        ]

    def _alerts(self) -> dict[str, AlertBrief]:
        firing = self._context.episodes.firing_about_resources()
        return {
            session: AlertBrief(e.id, e.alert.title, e.severity, e.alert.labels.get("resource"))
            for e in sorted(firing, key=lambda episode: episode.severity.rank)
            for session in sessions_of(e)
        }


def sessions_of(episode: Episode) -> list[str]:
    named = episode.alert.labels.get("session")
    return [named] if named else list(blamed_sessions(episode.alert))


_COPIED = Session.__dataclass_fields__.keys() & SessionRow.__dataclass_fields__.keys()
