"""Takes measurements in order of time, and keeps the episodes. The daemon and replay share it."""

from collections.abc import Callable, Sequence

from kairos_core.evidence import Command, File
from kairos_core.settings.model import Settings
from kairos_core.snapshot import HostSample, MountSample
from kairos_rules.conditions import memory_short
from kairos_rules.episodes import Episode, Episodes
from kairos_rules.history import (
    MEMORY,
    MEMORY_COLUMN,
    History,
    Levels,
    Room,
    SessionTrack,
    Squeeze,
    Track,
)
from kairos_rules.machine_rules import MachineRules
from kairos_rules.retention import Retention
from kairos_rules.session_rules import SessionRules
from kairos_rules.verdicts import RoomCase

_STEPS_BETWEEN_TIDYING = 120
_STEPS_UNTIL_LET_GO = 3


class Evaluator:
    """For each moment call `take_machine`, then `take_session` for each, then `conclude`."""

    def __init__(
        self,
        settings: Settings,
        commands: Callable[[str], Sequence[Command]] = lambda session: (),
    ) -> None:
        self.history = History()
        self.episodes = Episodes()
        self._commands = commands
        self._sampled: list[tuple[Room, float, float | None]] = []
        self._stepped: list[Track] = []
        self._short_until = self._tidied_at = 0.0
        self.use_settings(settings)

    def use_settings(self, settings: Settings) -> None:
        self.settings = settings
        self._step, self._enabled = settings.history.step, settings.unusual_use.enabled
        self.retention = Retention(settings)
        self.sessions = SessionRules(self.history, self.episodes, settings)
        self._machine = MachineRules(self.history, self.episodes, settings)

    def take_machine(
        self, now: float, seconds: float, host: HostSample, mounts: Sequence[MountSample]
    ) -> None:
        """`seconds` is the time since the sample before, and 0 after a gap."""
        history, memory = self.history, self.settings.machine.memory
        size = history.size
        history.cores = host.cpu_cores or history.cores
        pressure = memory_short.pressure(host, memory)
        short = pressure is not None and pressure >= memory_short.WARNING
        self._short_until = now + seconds if short else 0.0
        if host.memory_total_bytes and host.memory_available_bytes is not None:
            states = (
                float(short and memory_short.swap_is_spent(host, memory)),
                float(pressure == memory_short.CRITICAL),
            )
            room = history.room(MEMORY)
            room.size = host.memory_total_bytes
            self._take_room(room, now, seconds, host.memory_available_bytes, states)
        for mount in mounts:
            if mount.size_bytes and mount.free_bytes is not None:
                room = history.room(mount.mount)
                room.size, room.mount = mount.size_bytes, mount
                self._take_room(room, now, seconds, mount.free_bytes, (None, None))
        if size != history.size:
            self.use_settings(self.settings)

    def take_session(self, track: SessionTrack, now: float, seconds: float, levels: Levels) -> None:
        """`levels` are in the order of the track's series, and may stop after the resources."""
        if now < self._short_until:
            self._note_squeeze(track, now, levels[MEMORY_COLUMN])
        if track.observe(now, seconds, levels, self._step):
            self._stepped.append(track)
            if self._enabled and self.history.whole:
                self.sessions.judge_step(track)
        if track.sample and self._enabled:
            self.sessions.judge_sample(track, seconds)

    def conclude(self, now: float) -> list[Track]:
        """Judges the machine, which needs the sessions' figures. Gives the tracks that stepped."""
        for room, seconds, step in self._sampled:
            self._machine.judge(room, seconds, step)
        self._sampled.clear()
        if abs(now - self._tidied_at) >= _STEPS_BETWEEN_TIDYING * self._step:
            self._tidy(now)
        stepped, self._stepped = self._stepped, []
        return stepped

    def end_where(self, matches: Callable[[Episode], bool], now: float, reason: str) -> None:
        for episode in [each for each in self.episodes.open.values() if matches(each)]:
            self.episodes.end(episode, now, reason)

    def let_go_of_ended(self, now: float) -> None:
        """Leaves only their outlines. Not for a replay, which could not read one back."""
        history, since = self.history, now - _STEPS_UNTIL_LET_GO * self._step
        named = {
            session
            for episode in self.episodes.open.values()
            for session in (episode.subject.session, *episode.blame.sessions)
        }
        for track in list(history.sessions.values()):
            if history.whole and not (track.sample or track.seen_at > since or track.id in named):
                history.outline(history.sessions.pop(track.id))
                self.sessions.usuals.forget(track)

    def take_files(self, episode: Episode, files: Sequence[File]) -> None:
        """Files show who fills tmpfs, and which mount is written to; no process's counters do."""
        if room := self.history.rooms.get(episode.subject.place):
            room.in_tmpfs = {}
            for file in files:
                if file.in_memory and file.session and not file.leftover:
                    room.in_tmpfs[file.session] = (
                        room.in_tmpfs.get(file.session, 0) + file.size_bytes
                    )
            room.seen_writing = {file.session for file in files if file.growth_rate}
            self._machine.find_blame(episode, RoomCase(room.seen_at, self.settings, room))

    def rewind(self, now: float) -> None:
        """The clock was set back. What was recorded after `now` would hide the present."""
        for track in self.history.tracks():
            track.rewind(now)
        for room in self.history.rooms.values():
            room.recent.clear()
        for track in self.history.sessions.values():
            track.squeezes.clear()
        recovered = self.episodes.recovered_at
        recovered.update({subject: min(time, now) for subject, time in recovered.items()})
        self.use_settings(self.settings)

    def _take_room(
        self, room: Room, now: float, seconds: float, free: float, states: Levels
    ) -> None:
        recent, runaway = room.recent, self.settings.machine.runaway
        if first := not recent.times or abs(now - seconds - recent.times[-1]) > self._step / 100:
            recent.clear()
        fall = (room.free - free) / seconds if seconds and not first else None
        room.free = free
        recent.add(now, free, spacing=runaway.lasts / 8, span=2 * runaway.within)
        step = 0.0 if first else None
        if not seconds:
            room.seen_at = now
        elif room.observe(now, seconds, (free, fall, *states), self._step):
            self._stepped.append(room)
            step = room.last_step.seconds
        self._sampled.append((room, seconds, step))

    def _note_squeeze(self, track: SessionTrack, now: float, held: float | None) -> None:
        squeezes = track.squeezes
        while squeezes and squeezes[0].time <= now - self.settings.unusual_use.windows.short:
            squeezes.popleft()
        if held is not None:
            # Only the highest of any recent stretch is ever asked for.
            while squeezes and squeezes[-1].memory_bytes <= held:
                squeezes.pop()
            squeezes.append(Squeeze(now, held, tuple(self._commands(track.id))))

    def _tidy(self, now: float) -> None:
        self._tidied_at = now
        self.retention.tidy(self.history, now)
        self.sessions.usuals.forget_absent(now)
        # However old, a recovery says that a heavy habit has had its alert.
        recovered, known = self.episodes.recovered_at, self.history.everyone()
        if self.history.whole:
            for subject in [each for each in recovered if each.session not in known]:
                del recovered[subject]
