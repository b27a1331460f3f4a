"""Runs a trace, or recorded history, through the daemon's own rules and ask policy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, groupby, islice
from operator import attrgetter

from kairos_core.alerts import Severity
from kairos_core.ask_policy import Occasion, PastAsk, decide, occasions
from kairos_core.resources import Resource
from kairos_core.settings.model import Settings
from kairos_core.snapshot import HostSample, MountSample
from kairos_core.units import MINUTE
from kairos_rules.episodes import Episode
from kairos_rules.evaluator import Evaluator
from kairos_rules.history import SessionTrack
from kairos_rules.reports import alert_for
from kairos_rules.store import SessionName
from kairos_rules.traces import Row

# Rows are at most five minutes apart, give or take a late sample. Any more is a gap.
_LONGEST_INTERVAL = 5.5 * MINUTE
_DISK = "/"


@dataclass(frozen=True)
class Event:
    time: float
    # ask, alert or resolved.
    event: str
    session: str | None
    resource: Resource
    rule: str
    severity: Severity
    summary: str


def replay(
    rows: Iterable[Row], settings: Settings, known: Mapping[str, SessionName] = {}
) -> Iterator[Event]:
    """`known` has the names and projects, which a trace does not, by id."""
    moments = ((time, list(group)) for time, group in groupby(rows, attrgetter("time")))
    opening = list(islice(moments, 2))
    spacing = opening[1][0] - opening[0][0] if len(opening) == 2 else settings.history.step
    intervals = _Intervals(min(spacing, 5 * MINUTE))
    evaluator = Evaluator(settings)
    history, desk = evaluator.history, _Desk(evaluator)
    size = total = None
    for now, moment in chain(opening, moments):
        for _, session, figures in moment:
            if not session:
                free, new_size, available, new_total = figures
                size, total = new_size or size, new_total or total
                host = HostSample(memory_total_bytes=total, memory_available_bytes=available)
                mount = MountSample(_DISK, "", "system", size, free)
                evaluator.take_machine(now, intervals.ending("", now), host, [mount])
        for _, session, figures in moment:
            if session:
                track = history.sessions.get(session)
                if track is None:
                    name = known.get(session, (session,))
                    track = history.sessions[session] = SessionTrack(*name)
                evaluator.take_session(track, now, intervals.ending(session, now), figures)
        evaluator.conclude(now)
        yield from desk.events(now)


class _Intervals:
    """A row says only when its interval ends. After a gap it is as long as the last one was."""

    def __init__(self, spacing: float) -> None:
        self._spacing = spacing
        self._ends: dict[str, float] = {}

    def ending(self, session: str, now: float) -> float:
        seconds = now - self._ends.get(session, -_LONGEST_INTERVAL - 1)
        self._ends[session] = now
        if seconds <= _LONGEST_INTERVAL:
            self._spacing = seconds
        return self._spacing


class _Desk:
    """Stands in for the responder: it takes every ask as answered."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._told: dict[Episode, Severity] = {}
        self._waiting: dict[Episode, tuple[str, list[Occasion]]] = {}
        self._past: dict[str, list[PastAsk]] = defaultdict(list)

    def events(self, now: float) -> Iterator[Event]:
        evaluator, settings = self._evaluator, self._evaluator.settings
        for episode in evaluator.episodes.take_changed():
            alert = alert_for(episode, evaluator.history, settings.host)
            session, told = episode.subject.session or None, self._told.get(episode)
            if told is None or episode.severity.rank > told.rank:
                yield _event(now, "alert", session, episode, alert.title)
            self._told[episode] = episode.severity
            self._waiting[episode] = alert.title, occasions(alert)
            if episode.ended_at is not None:
                del self._told[episode], self._waiting[episode]
                yield _event(now, "resolved", session, episode, alert.title)
        if settings.unusual_use.enabled and settings.unusual_use.ask:
            yield from self._asks(now)

    def _asks(self, now: float) -> Iterator[Event]:
        evaluator, settings = self._evaluator, self._evaluator.settings.asks
        for episode, (title, waiting) in self._waiting.items():
            for occasion in waiting[:]:
                past = self._past[occasion.session]
                track = evaluator.history.sessions.get(occasion.session)
                # A trace does not say that a session ended; it only stops giving rows for it.
                present = track and now - track.seen_at <= track.last_step.seconds
                if present and decide(occasion, past, now, settings).ask:
                    past.append(PastAsk(now, occasion))
                    yield _event(now, "ask", occasion.session, episode, title)
                    # Nothing more can come of it until the episode changes.
                    if settings.once_per_episode:
                        waiting.remove(occasion)


def _event(now: float, kind: str, session: str | None, episode: Episode, title: str) -> Event:
    time = int(now) if now.is_integer() else now
    resource, rule = episode.subject.resource, episode.verdict.rule
    return Event(time, kind, session, resource, rule, episode.severity, title)
