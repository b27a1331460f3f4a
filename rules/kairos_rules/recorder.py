"""Turns the exporter's snapshots into intervals of use, leaving out what cannot be known."""

from collections.abc import Iterable
from pathlib import PurePath

from kairos_core.sessions import Session
from kairos_core.snapshot import ApplicationSample, SessionSample, Snapshot
from kairos_core.units import MINUTE
from kairos_rules.evaluator import Evaluator
from kairos_rules.history import MEMORY, Levels, Track
from kairos_rules.series import Series

# A session or a mount must be missing from this many samples in a row to be gone.
_SAMPLES_UNTIL_GONE = 3


class Recorder:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._history = evaluator.history
        self._missing: dict[str, int] = {}
        self.latest: Snapshot | None = None

    def take(self, snapshot: Snapshot) -> list[Track]:
        """Gives the tracks that have a new step to store."""
        evaluator, now = self._evaluator, snapshot.time
        earlier, self.latest = self.latest, snapshot
        settings = evaluator.settings
        seconds = now - earlier.time if earlier else 0.0
        if not 0 < seconds <= max(settings.history.gap, 3 * settings.sample_interval):
            seconds = 0.0
        before = {each.session: each for each in earlier.sessions} if earlier and seconds else {}
        evaluator.take_machine(now, seconds, snapshot.host, snapshot.mounts)
        for sample in snapshot.sessions:
            track = self._history.session(sample.session)
            track.name, track.project, track.shared = sample.name, sample.project, sample.shared
            track.sample = sample
            if previous := before.get(sample.session):
                evaluator.take_session(track, now, seconds, _levels(sample, previous, seconds))
            elif not track.seen_at:
                track.seen_at = now
        self._history.applications = snapshot.applications
        whole = self._take_whole(snapshot, seconds) if seconds else []
        stepped = evaluator.conclude(now)
        self._end_the_gone(snapshot)
        return stepped + whole

    def take_folders(self, sessions: Iterable[Session]) -> None:
        """Notes which disk each session works on."""
        mounts = sorted(self.latest.mounts if self.latest else (), key=lambda m: -len(m.mount))
        for session in sessions:
            holding = (m for m in mounts if PurePath(session.folder).is_relative_to(m.mount))
            if (track := self._history.sessions.get(session.id)) and (mount := next(holding, None)):
                track.works_on = "" if mount.role == "system" else mount.mount

    def _take_whole(self, snapshot: Snapshot, seconds: float) -> list[Track]:
        history, now, step = self._history, snapshot.time, self._evaluator.settings.history.step
        writes = history.application_writes
        for each in snapshot.applications:
            if each.disk_write_rate:
                if each.application not in writes:
                    writes[each.application] = Track(Series())
                writes[each.application].observe(now, seconds, (each.disk_write_rate,), step)
        host = snapshot.host
        users: list[SessionSample | ApplicationSample] = [
            *snapshot.sessions,
            *snapshot.applications,
        ]
        total, available = host.memory_total_bytes, host.memory_available_bytes
        levels = (
            _sum(each.cpu_cores for each in users),
            total - available if total and available is not None else None,
            _sum(each.disk_write_rate for each in users),
            _sum(each.network_rate for each in snapshot.sessions),
        )
        return [history.machine] if history.machine.observe(now, seconds, levels, step) else []

    def _end_the_gone(self, snapshot: Snapshot) -> None:
        sessions = {each.session for each in snapshot.sessions}
        for track in self._history.sessions.values():
            if track.id not in sessions:
                track.sample = None
        present = sessions | {MEMORY} | {each.mount for each in snapshot.mounts}
        wanted = {each.session or each.place for each in self._evaluator.episodes.open}
        if not snapshot.mounts:
            # They could not be listed, which is not to say that they are gone.
            present |= {each.place for each in self._evaluator.episodes.open}
        self._missing = {name: self._missing.get(name, 0) + 1 for name in wanted - present}
        if gone := {name for name, count in self._missing.items() if count >= _SAMPLES_UNTIL_GONE}:
            end_where, now = self._evaluator.end_where, snapshot.time
            end_where(lambda episode: episode.subject.session in gone, now, "The session ended.")
            end_where(lambda episode: episode.subject.place in gone, now, "It was unmounted.")


def _levels(sample: SessionSample, before: SessionSample, seconds: float) -> Levels:
    """In the order of a SessionTrack's series.

    Counters lose nothing when a sample is missed. But they begin again when the exporter does,
    which shows as a fall or as a sample with no rate.
    """

    def slope(total: float | None, earlier: float | None) -> float | None:
        if total is None or earlier is None or total < earlier:
            return None
        return (total - earlier) / seconds

    def rate(level: float | None, total: float | None, earlier: float | None) -> float | None:
        return level if level is None or total is None else slope(total, earlier)

    starts = slope(sample.process_starts, before.process_starts)
    return (
        rate(sample.cpu_cores, sample.cpu_seconds, before.cpu_seconds),
        sample.memory_bytes,
        rate(sample.disk_write_rate, sample.disk_written_bytes, before.disk_written_bytes),
        rate(sample.network_rate, sample.network_bytes, before.network_bytes),
        slope(sample.tool_cpu_seconds, before.tool_cpu_seconds),
        slope(sample.tool_written_bytes, before.tool_written_bytes),
        None if starts is None else starts * MINUTE,
        sample.connections,
    )


def _sum(levels: Iterable[float | None]) -> float | None:
    known = [level for level in levels if level is not None]
    return sum(known) if known else None
