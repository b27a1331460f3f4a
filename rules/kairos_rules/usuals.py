"""What is normal for a session: its own means, its recurring peaks, and the other sessions."""

from bisect import bisect_right
from collections.abc import Iterator
from statistics import median

from kairos_core.resources import Resource
from kairos_core.settings.unusual_use import UnusualUseSettings
from kairos_rules.history import History, SessionTrack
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


class Usuals:
    """Remembers what is dear to work out. Made anew when the settings change."""

    def __init__(self, history: History, rules: UnusualUseSettings) -> None:
        self._history = history
        self._rules = rules
        self._enough = rules.usuals.enough * rules.usuals.recent
        self._totals: dict[tuple[Resource, float, float], tuple[float, list[_Total]]] = {}
        self._highs: dict[tuple[str, Resource, float], dict[int, float]] = {}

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
            kin = [t for t in everyone if t[0].project == track.project and t[0] is not track]
            seen = sum(seconds for _, _, seconds in kin)
            if seen and seen >= self._enough:
                return sum(total for _, total, _ in kin) / seen
        return self._median(everyone, track)

    def others_day(self, track: SessionTrack, resource: Resource, now: float) -> float | None:
        return self._median(self._everyone(resource, now, self._rules.windows.day, 0), track)

    def recurring_peak(
        self, track: SessionTrack, resource: Resource, now: float, window: float
    ) -> float:
        """The window's highest level in the week before it, apart from the hours round the top."""
        rules, series = self._rules, track.use[resource]
        hour = rules.windows.hour
        last = int((now - window) // hour)
        first = int(max(now - window - rules.usuals.week, series.ends[0]) // hour)
        known = self._highs.get((track.id, resource, window), {})
        highs = self._highs[track.id, resource, window] = {
            n: known[n] if n in known else _highest(series, n * hour, (n + 1) * hour, window)
            for n in range(first, last)
        }
        top = max(highs, key=highs.__getitem__, default=0)
        # A day's mean holds a one-off for a whole day, and so would excuse it by itself.
        near = max(rules.recurring_peaks.leave_out, window) / hour
        return max((high for n, high in highs.items() if abs(n - top) > near), default=0.0)

    def forget_absent(self) -> None:
        present = self._history.sessions
        self._highs = {key: highs for key, highs in self._highs.items() if key[0] in present}

    def _median(self, everyone: list["_Total"], track: SessionTrack) -> float | None:
        means = [
            total / seen
            for other, total, seen in everyone
            if other is not track and seen >= self._enough
        ]
        return median(means) if means else None

    def _everyone(self, resource: Resource, now: float, span: float, lag: float) -> list["_Total"]:
        """Each session's total, and seconds observed, in the span that ended `lag` ago."""
        made_at, totals = self._totals.get((resource, span, lag), (0.0, []))
        if not 0 <= now - made_at < self._rules.windows.short:
            found = (
                (track, *track.use[resource].between(now - lag - span, now - lag))
                for track in self._history.sessions.values()
                if not track.shared
            )
            totals = [each for each in found if each[2]]
            self._totals[resource, span, lag] = now, totals
        return totals


_Total = tuple[SessionTrack, float, float]


def _highest(series: Series, start: float, end: float, window: float) -> float:
    """Of the windows that end in that time. A long window moves slowly, so few need be tried."""
    highest, tried = 0.0, start - window
    for moment in series.ends[bisect_right(series.ends, start) : bisect_right(series.ends, end)]:
        if moment - tried >= window / 24:
            tried = moment
            highest = max(highest, series.between(moment - window, moment)[0])
    return highest / window
