"""Each session with its use, its usual, its alert and its ask: what three parts know of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from kairos_core.alerts import Alert, Severity
from kairos_core.ask_policy import blamed_sessions
from kairos_core.errors import NotFoundError, UnavailableError
from kairos_core.evidence import Command
from kairos_core.insight import Insight
from kairos_core.resources import Resource
from kairos_core.sessions import Session, find_session
from kairos_responder.asks.desk import AskDesk
from kairos_responder.asks.reports import AskReport
from kairos_responder.context import Context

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
    usual: Levels
    commands: Sequence[Command]
    # The most severe alert that names it or blames it.
    alert: AlertBrief | None
    # Its latest ask, for as long as Today shows that.
    ask: AskReport | None


class Roster:
    def __init__(self, context: Context, desk: AskDesk, insight: Insight) -> None:
        self._context = context
        self._desk = desk
        self._insight = insight

    def rows(self) -> list[SessionRow]:
        listed = self._context.exporter.sessions()
        return self._rows(sorted(listed, key=lambda s: (s.name.casefold(), s.id)))

    def row(self, wanted: str) -> SessionRow:
        return self._rows([find_session(self._context.exporter.sessions(), wanted)])[0]

    def id_of(self, wanted: str) -> str:
        """Whatever names no present session is taken for the id of one that has gone."""
        try:
            return wanted and find_session(self._context.exporter.sessions(), wanted).id
        except (NotFoundError, UnavailableError):
            return wanted

    def _rows(self, sessions: Sequence[Session]) -> list[SessionRow]:
        exporter = self._context.exporter
        samples = {sample.session: sample for sample in exporter.snapshot().sessions}
        alerts, usuals = self._alerts(), self._usuals()
        asks = {ask.session: ask for ask in reversed(self._desk.current())}
        return [
            SessionRow(
                **{name: getattr(session, name) for name in _COPIED},
                use={r: sample.level(r) if sample else None for r in Resource},
                usual={r: usuals.get((session.id, r)) for r in Resource},
                commands=exporter.commands(session.id),
                alert=alerts.get(session.id),
                ask=asks.get(session.id),
            )
            for session in sessions
            for sample in [samples.get(session.id)]
        ]

    def _usuals(self) -> dict[tuple[str, Resource], float | None]:
        try:
            return {(s.session, s.resource): s.usual for s in self._insight.standings()}
        except UnavailableError:
            return {}

    def _alerts(self) -> dict[str, AlertBrief]:
        firing = self._context.episodes.firing_about_resources()
        return {
            session: AlertBrief(e.id, e.alert.title, e.severity, e.alert.labels.get("resource"))
            for e in sorted(firing, key=lambda episode: episode.severity.rank)
            for session in sessions_of(e.alert)
        }


def sessions_of(alert: Alert) -> list[str]:
    named = alert.labels.get("session")
    return [named] if named else list(blamed_sessions(alert))


_COPIED = Session.__dataclass_fields__.keys() & SessionRow.__dataclass_fields__.keys()
