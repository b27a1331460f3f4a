"""How long the history in memory is kept, and in how much detail."""

from collections.abc import Sequence
from itertools import zip_longest
from math import inf

from kairos_core.resources import Resource
from kairos_core.settings.model import Settings
from kairos_rules.history import History, Room, SessionTrack, Track
from kairos_rules.limits import windows_for


class Retention:
    def __init__(self, settings: Settings) -> None:
        rules, pace_window = settings.unusual_use, settings.machine.disk.pace_window
        self.keep_for = settings.history.keep_for
        # The rules read this far back step by step.
        self.detail = max(
            rules.windows.hour + rules.windows.short,
            rules.leak.span * rules.leak.spans,
            rules.heavy.stuck_for,
            pace_window,
        )
        # Before that, a stretch of this length that stays quiet is one point.
        self.stretch = 2 * rules.windows.short
        # No peak under half of these floors can excuse anything, so its shape need not be kept.
        # A day's mean hardly depends on shape at all.
        windows = (windows_for(each, rules, None, None) for each in Resource)
        self.quiet_use = [min(short.floor, hour.floor) / 2 for short, hour, _ in windows]
        self._cell = rules.windows.short / 2
        self._distant = max(self.detail, rules.windows.day + rules.usuals.recent)
        self._storms = max(rules.windows.short, rules.storm.starts_for, rules.storm.connections_for)
        self._shortages = max(
            settings.machine.memory.short_for, settings.machine.memory.alert_after
        )

    def tidy(self, history: History, now: float) -> None:
        for kept, seconds in (
            (history.sessions, self.keep_for),
            (history.ended, self.keep_for),
            (history.rooms, self.keep_for),
            (history.application_writes, self.detail),
        ):
            for name in [name for name, each in kept.items() if each.seen_at < now - seconds]:
                del kept[name]
        for track in history.tracks():
            self.thin(track, now)

    def thin(self, track: Track, now: float) -> None:
        """A track's first series have usuals, and last. The rest are read only while fresh."""
        lasting: Sequence[float] = ()
        fresh = self.detail
        if isinstance(track, SessionTrack):
            lasting, fresh = self.quiet_use, self._storms
        elif isinstance(track, Room):
            lasting, fresh = (inf, inf), self._shortages
        for series, quiet in zip_longest(track.series, lasting):
            if not series.ends:
                continue
            series.keep_between(now - (fresh if quiet is None else self.keep_for), now)
            if quiet is not None:
                series.thin(now - self.detail, self._cell, self.stretch, quiet)
                series.merge_quiet(now - self._distant, 3 * self.stretch, quiet)
