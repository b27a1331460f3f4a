"""Gathering the figures and the evidence for a new ask."""

from contextlib import suppress

from kairos_core.ask_policy import Occasion
from kairos_core.errors import UnavailableError
from kairos_core.evidence import Evidence
from kairos_core.insight import Insight
from kairos_core.resources import Resource
from kairos_core.sessions import Session
from kairos_responder.asks import text
from kairos_responder.asks.ask import Ask
from kairos_responder.asks.outcomes import sample_of, starting_point, threshold_for
from kairos_responder.context import Context
from kairos_responder.episodes import Episode


class Drafts:
    def __init__(self, context: Context, insight: Insight) -> None:
        self._context = context
        self._insight = insight

    def for_alert(self, code: str, session: Session, episode: Episode, occasion: Occasion) -> Ask:
        alert, resource = episode.alert, occasion.resource
        evidence = self._evidence(resource, session)
        snapshot = self._context.exporter.snapshot()
        sample = sample_of(session.id, snapshot)
        level = sample.level(resource) if sample else None
        usual = self._usuals(session)[resource]
        if "session" in alert.labels:
            finding = text.session_finding(alert, resource, session, level, usual)
        else:
            finding = text.machine_finding(alert, resource, occasion.value, usual)
        place = alert.labels.get("mount") or _writes_in(session, evidence)
        return Ask(
            code=code,
            session=session,
            text=text.ask_text(code, finding, resource, session, evidence),
            created_at=self._context.clock.now(),
            resource=resource,
            occasion=occasion,
            episode=episode.id,
            outcome=starting_point(
                threshold_for(alert, occasion, level),
                place if resource is Resource.DISK else None,
                snapshot,
            ),
        )

    def by_hand(self, code: str, session: Session, resource: Resource | None) -> Ask:
        evidence = self._evidence(resource or Resource.MEMORY, session)
        snapshot = self._context.exporter.snapshot()
        usuals = {r: usual for r, usual in self._usuals(session).items() if resource in (r, None)}
        finding = text.by_hand_finding(sample_of(session.id, snapshot), usuals)
        place = _writes_in(session, evidence) if Resource.DISK in usuals else None
        return Ask(
            code=code,
            session=session,
            text=text.ask_text(code, finding, resource, session, evidence),
            created_at=self._context.clock.now(),
            resource=resource,
            outcome=starting_point(None, place, snapshot),
        )

    def notice(self, code: str, session: Session, news: str) -> Ask:
        return Ask(code, session, text.notice_text(code, news), self._context.clock.now())

    def _evidence(self, resource: Resource, session: Session) -> Evidence:
        try:
            return self._context.inspector.evidence(resource, session.id)
        except UnavailableError:
            return Evidence()

    def _usuals(self, session: Session) -> dict[Resource, float | None]:
        usuals: dict[Resource, float | None] = dict.fromkeys(Resource)
        with suppress(UnavailableError):
            standings = self._insight.standings()
            usuals |= {s.resource: s.usual for s in standings if s.session == session.id}
        return usuals


def _writes_in(session: Session, evidence: Evidence) -> str:
    return evidence.files[0].path if evidence.files else session.folder
