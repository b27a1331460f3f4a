"""What is normal for a session: its own means, its peaks, and the other sessions."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from kairos_core.resources import Resource
from kairos_core.settings.unusual_use import UnusualUseSettings
from kairos_rules.history import History, SessionTrack
from kairos_rules.limits import ROUNDING
from kairos_rules.peaks import Peaks
from kairos_rules.series import Series


def own_usuals(series: Series, before: float, rules: UnusualUseSettings) -> Iterator[float]:
    """The mean of each span that ends then and has enough history, shortest first."""
    spans = rules.usuals
    total, seen = series.until(before)
    for span in (spans.recent, spans.day, spans.week):
        earlier_total, earlier_seen = series.until(before - span)
        observed = seen - earlier_seen
        if observed > 0 and observed >= spans.enough * span:
            yield (total - earlier_total) / observed


class _Everyone(NamedTuple):
    made_at: float
    resource: Resource
    window: tuple[float, float]
    # A total and the seconds that were observed: of each session that has a track, and by project.
    sessions: dict[str, tuple[float, float]]
    projects: dict[str, tuple[float, float]]
    # Of the sessions with enough history, in order.
    means: "array[float]"


class Usuals:
    """Remembers what is dear to work out. Made anew when the settings change."""

    def __init__(self, history: History, rules: UnusualUseSettings) -> None:
        self._history = history
        self._rules = rules
        self._enough = rules.usuals.enough * rules.usuals.recent
        self._everyones: dict[tuple[Resource, float, float], _Everyone] = {}
        self._heavy: dict[tuple[SessionTrack, Resource], tuple[float, bool]] = {}
        self._peaks: dict[tuple[SessionTrack, Resource, float], Peaks] = {}

    def usual(
        self, track: SessionTrack, resource: Resource, now: float, window: float
    ) -> float | None:
        """The highest of its own usuals before the window or, lacking those, a borrowed one."""
        own = max(own_usuals(track.use[resource], now - window, self._rules), default=None)
        return self.borrowed(track, resource, now, window) if own is None else own

    def borrowed(
        self, track: SessionTrack, resource: Resource, now: float, window: float
    ) -> float | None:
        """From its project's sessions taken together, however short each was; else the others'."""
        everyone = self._everyone(resource, now, self._rules.usuals.week, window)
        if track.project in everyone.projects:
            total, seen = everyone.projects[track.project]
            own_total, own_seen = self._own(everyone, track)
            if seen - own_seen >= max(self._enough * ROUNDING, 1):
                return max(0.0, total - own_total) / (seen - own_seen)
        return self._median(everyone, track)

    def others_day(self, track: SessionTrack, resource: Resource, now: float) -> float | None:
        return self._median(self._everyone(resource, now, self._rules.windows.day, 0), track)

    def is_heavy(self, track: SessionTrack, resource: Resource, now: float, floor: float) -> bool:
        """Its day or week is above the others and the day's floor, with half a week to go by."""
        rules, series = self._rules, track.use[resource]
        hour, heavy = self._heavy.get((track, resource), (None, False))
        if hour != now // rules.windows.hour:
            week = series.mean(
                now - rules.usuals.week, now, rules.usuals.enough * rules.usuals.week
            )
            level = 0 if week is None else max(week, series.mean(now - rules.windows.day, now) or 0)
            others = self.others_day(track, resource, now) if level >= floor else None
            heavy = others is not None and level >= rules.others_ratio * others
            self._heavy[track, resource] = now // rules.windows.hour, heavy
        return heavy

    def peaks(self, track: SessionTrack, resource: Resource, window: float) -> Peaks:
        key = track, resource, window
        if key not in self._peaks:
            self._peaks[key] = Peaks(track.use[resource], window, self._rules)
        return self._peaks[key]

    def forget_absent(self, now: float) -> None:
        self._heavy.clear()
        since = now - self._rules.windows.hour
        self._peaks = {key: peaks for key, peaks in self._peaks.items() if key[0].seen_at > since}

    def forget(self, track: SessionTrack) -> None:
        self._heavy = {key: heavy for key, heavy in self._heavy.items() if key[0] is not track}
        self._peaks = {key: peaks for key, peaks in self._peaks.items() if key[0] is not track}

    def _own(self, everyone: _Everyone, track: SessionTrack) -> tuple[float, float]:
        """What it has put into everyone's figures."""
        if own := everyone.sessions.get(track.id):
            return own
        ended = self._history.ended.get(track.id)
        if ended and not ended.shared:
            return ended.between(everyone.resource, *everyone.window)
        return 0.0, 0.0

    def _median(self, everyone: _Everyone, track: SessionTrack) -> float | None:
        """Of the others. The means are in order, so leaving one out is a shift of the middle."""
        means, (total, seen) = everyone.means, self._own(everyone, track)
        own = bisect_left(means, total / seen) if seen and seen >= self._enough else None
        count = len(means) - (own is not None)
        if count < 1:
            return None
        low, high = ((n + (own is not None and n >= own)) for n in ((count - 1) // 2, count // 2))
        return (means[low] + means[high]) / 2

    def _everyone(self, resource: Resource, now: float, span: float, lag: float) -> _Everyone:
        """The sessions' use in the span that ended `lag` ago."""
        known = self._everyones.get((resource, span, lag))
        # Means over a day or a week move slowly, but a new session's history soon counts.
        lifetime = self._rules.windows.short if lag else self._rules.windows.hour / 2
        if known and 0 <= now - known.made_at < lifetime:
            return known
        history, window = self._history, (now - lag - span, now - lag)
        sessions = {
            session: track.use[resource].between(*window)
            for session, track in history.sessions.items()
            if not track.shared
        }
        projects: dict[str, tuple[float, float]] = {}
        means = []
        for project, (total, seen) in chain(
            ((history.sessions[session].project, use) for session, use in sessions.items()),
            (
                (e.project, e.between(resource, *window))
                for e in history.ended.values()
                if not e.shared
            ),
        ):
            if project and seen:
                kin_total, kin_seen = projects.get(project, (0.0, 0.0))
                projects[project] = kin_total + total, kin_seen + seen
            if seen and seen >= self._enough:
                means.append(total / seen)
        known = _Everyone(now, resource, window, sessions, projects, array("d", sorted(means)))
        self._everyones[resource, span, lag] = known
        return known
