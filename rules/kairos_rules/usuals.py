"""What is normal for a session: its own means, its peaks, and the other sessions."""

from collections.abc import Iterator
from typing import NamedTuple

from kairos_core.resources import Resource
from kairos_core.settings.unusual_use import UnusualUseSettings
from kairos_rules.history import History, SessionTrack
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
    # Each session's total, and the seconds that were observed.
    totals: dict[SessionTrack, tuple[float, float]]
    # The means of those with enough history, in order, and each one's place among them.
    means: list[float]
    ranks: dict[SessionTrack, int]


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
        if track.project:
            kin = [
                found
                for other, found in everyone.totals.items()
                if other.project == track.project and other is not track
            ]
            seen = sum(seconds for _, seconds in kin)
            if seen and seen >= self._enough:
                return sum(total for total, _ in kin) / seen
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

    def _median(self, everyone: _Everyone, track: SessionTrack) -> float | None:
        """Of the others. The means are in order, so leaving one out is a shift of the middle."""
        means, own = everyone.means, everyone.ranks.get(track)
        count = len(means) - (own is not None)
        if not count:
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
        totals = {
            track: found
            for track in self._history.sessions.values()
            if not track.shared
            and (found := track.use[resource].between(now - lag - span, now - lag))[1]
        }
        means = {
            track: total / seen for track, (total, seen) in totals.items() if seen >= self._enough
        }
        ranked = sorted(means, key=means.__getitem__)
        ranks = {track: rank for rank, track in enumerate(ranked)}
        known = _Everyone(now, totals, [means[track] for track in ranked], ranks)
        self._everyones[resource, span, lag] = known
        return known
