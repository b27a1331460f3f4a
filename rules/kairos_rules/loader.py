"""Reads stored history back into memory: first what the machine's rules need, then the rest."""

from collections.abc import Callable, Iterator
from functools import partial
from math import inf

from kairos_core.units import HOUR
from kairos_rules.evaluator import Evaluator
from kairos_rules.history import SessionTrack
from kairos_rules.store import ROOM, USE, Store

# Thinned on the way, since memory once taken is seldom given back.
_THIN_EVERY = 3 * HOUR


class Loader:
    def __init__(self, store: Store, evaluator: Evaluator) -> None:
        self._store = store
        self._evaluator = evaluator
        self._history = evaluator.history
        self._task: Callable[[], Iterator[None]] = lambda: iter(())
        self._work: Iterator[None] = iter(())

    def begin(self, now: float) -> None:
        """Reads the rooms, and the sessions' last hours, which say who is behind a full one."""
        history, retention = self._history, self._evaluator.retention
        oldest, recent = now - retention.keep_for, now - min(retention.detail, retention.keep_for)
        places, names = self._store.places(), self._store.sessions()
        for found in self._store.stretches(ROOM, oldest, now, retention.stretch, recent, [inf] * 4):
            for number, (*columns, sizes) in found.items():
                room = history.room(places[number][0])
                room.size = sizes[-1][2] or 0
                room.extend(columns)
        tracks: dict[int, SessionTrack] = {}
        for _ in self._fill(tracks, recent, now, now):
            pass
        history.sessions |= {track.id: track for track in tracks.values()}
        history.machine = history.sessions.pop("", history.machine)
        # An open alert needs its session's labels, however long the daemon was away.
        alerted = {each.session: e.fired_at for each, e in self._evaluator.episodes.open.items()}
        for name in names.values():
            if name.id and name.id in alerted and name.id not in history.sessions:
                history.sessions[name.id] = SessionTrack(*name)
                history.sessions[name.id].seen_at = alerted[name.id]
        retention.tidy(history, now)
        self._start(partial(self._earlier, oldest, recent, now))

    def advance(self, now: float) -> bool:
        """Reads a little more. False once the history is whole."""
        history = self._history
        if history.whole and (returned := history.sessions.keys() & history.ended.keys()):
            outlines = [history.ended.pop(session) for session in returned]
            since, until = min(o.began for o in outlines), max(o.seen_at for o in outlines)
            self._start(partial(self._returned, returned, since, until, now))
        try:
            for _ in self._work:
                return True
        except Exception:
            # As when memory runs out. Judged by a part of its history, a session looks unusual.
            self._work = self._task()
            raise
        if history.whole:
            return False
        history.whole = True
        self._evaluator.retention.tidy(history, now)
        # What they have worked out so far came from a part of it.
        self._evaluator.use_settings(self._evaluator.settings)
        return self.advance(now)

    def ended(self, session: str, now: float) -> SessionTrack:
        """All that is stored of an ended session, for a page to show."""
        tracks, outline = self._tracks({session}), self._history.ended[session]
        for _ in self._fill(tracks, outline.began, outline.seen_at, now, only=True):
            pass
        return next(iter(tracks.values()), SessionTrack(session, outline.name))

    def _start(self, task: Callable[[], Iterator[None]]) -> None:
        self._history.whole, self._task, self._work = False, task, task()

    def _earlier(self, since: float, until: float, now: float) -> Iterator[None]:
        history = self._history
        # What a failed attempt has left.
        history.ended.clear()
        present = {"": history.machine, **history.sessions}
        tracks: dict[int, SessionTrack] = {}
        for thinned in self._fill(tracks, since, until, now):
            if thinned:
                for number in [n for n, track in tracks.items() if track.id not in present]:
                    history.outline(tracks.pop(number))
            yield
        for track in tracks.values():
            if track.id in present:
                present[track.id].prepend(track)
            else:
                history.outline(track)

    def _returned(
        self, sessions: set[str], since: float, until: float, now: float
    ) -> Iterator[None]:
        history, tracks = self._history, self._tracks(sessions)
        present = {session: history.sessions[session] for session in sessions}
        for _ in self._fill(tracks, since, until, now, only=True):
            yield
        for track in tracks.values():
            present[track.id].prepend(track)

    def _tracks(self, sessions: set[str]) -> dict[int, SessionTrack]:
        names = self._store.sessions().items()
        return {number: SessionTrack(*name) for number, name in names if name.id in sessions}

    def _fill(
        self,
        tracks: dict[int, SessionTrack],
        since: float,
        until: float,
        now: float,
        only: bool = False,
    ) -> Iterator[bool]:
        """Adds tracks as it meets their rows, or reads `only` theirs. Yields whether it thinned."""
        retention, names = self._evaluator.retention, self._store.sessions()
        detail_from, thinned_at = now - retention.detail, since
        owners = list(tracks) if only else None
        for found in self._store.stretches(
            USE, since, until, retention.stretch, detail_from, retention.quiet_use, owners
        ):
            end = thinned_at
            for number in filter(names.__contains__, found):
                if number not in tracks:
                    tracks[number] = SessionTrack(*names[number])
                tracks[number].extend(found[number])
                end = max(end, tracks[number].seen_at)
            if due := end - thinned_at > _THIN_EVERY:
                thinned_at = end
                for track in tracks.values():
                    retention.thin(track, end)
            yield due
