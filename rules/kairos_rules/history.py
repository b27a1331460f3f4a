"""All that the rules remember, in memory: a track for each session, each mount and the memory."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kairos_core.evidence import Command
from kairos_core.resources import Resource
from kairos_core.snapshot import ApplicationSample, MountSample, SessionSample
from kairos_rules.ended import EndedSession
from kairos_rules.recent_free import RecentFree
from kairos_rules.series import Series

Levels = Sequence[float | None]
# Of one series: an end, the seconds before it, and their mean.
Points = Sequence[tuple[float, float, float | None]]

# Where they are among a session's levels.
MEMORY_COLUMN, DISK_COLUMN = map(list(Resource).index, (Resource.MEMORY, Resource.DISK))
# The name of the memory among the rooms, whose other names are paths.
MEMORY = "memory"


class Step(NamedTuple):
    """The means over one step of time."""

    end: float
    seconds: float
    levels: Levels


class Track:
    """Several series that are sampled together, and recorded a step at a time."""

    def __init__(self, *series: Series) -> None:
        self.series = series
        self.seen_at = 0.0
        self.last_step = Step(0.0, 0.0, (None,) * len(series))
        self._samples: list[Step] = []

    @property
    def latest_levels(self) -> Levels:
        return (self._samples[-1] if self._samples else self.last_step).levels

    def observe(self, end: float, seconds: float, levels: Levels, step: float) -> bool:
        """Takes the means of an interval, in the order of `series`. True when a step is done."""
        start, samples = end - seconds, self._samples
        if samples and start > self.seen_at + step / 100:
            self._close()
        elif not samples and seconds >= step:
            self.record(Step(end, seconds, levels))
            return True
        self.seen_at = end
        self._samples.append(Step(end, seconds, levels))
        if end // step == start // step:
            return False
        self._close()
        return True

    def record(self, step: Step) -> None:
        end, seconds, levels = self.last_step = step
        self.seen_at = end
        for series, level in zip(self.series, levels, strict=False):
            if level is not None:
                series.add(end, seconds, level)

    def extend(self, columns: Sequence[Points]) -> None:
        """Many steps at once, a series at a time. Each column ends at the same time."""
        for series, points in zip(self.series, columns, strict=False):
            for end, seconds, level in points:
                if level is not None:
                    series.add(end, seconds, level)
        self.seen_at, seconds, _ = columns[0][-1]
        self.last_step = Step(self.seen_at, seconds, [points[-1][2] for points in columns])

    def total_since(self, series: Series, start: float) -> float:
        """With the samples of the step that is under way."""
        column = self.series.index(series)
        recorded, _ = series.between(start, self.seen_at)
        return recorded + sum(seconds * (row[column] or 0) for _, seconds, row in self._samples)

    def rewind(self, now: float) -> None:
        self._samples.clear()
        self.seen_at = min(self.seen_at, now)
        for series in self.series:
            series.keep_between(0, now)

    def _close(self) -> None:
        samples, self._samples = self._samples, []
        lengths = [sample.seconds for sample in samples]
        columns = zip(*(sample.levels for sample in samples), strict=True)
        self.record(Step(samples[-1].end, sum(lengths), [_mean(c, lengths) for c in columns]))


def _mean(levels: Levels, lengths: Sequence[float]) -> float | None:
    total = seen = 0.0
    for level, seconds in zip(levels, lengths, strict=True):
        if level is not None:
            total += level * seconds
            seen += seconds
    return total / seen if seen else None


class Squeeze(NamedTuple):
    """What a session held at a moment when the machine was short of memory."""

    time: float
    memory_bytes: float
    commands: tuple[Command, ...]


class SessionTrack(Track):
    def __init__(
        self, session: str, name: str = "", project: str = "", shared: bool = False
    ) -> None:
        self.id = session
        self.name = name or session
        self.project = project
        self.shared = shared
        self.use = {resource: Series() for resource in Resource}
        # The rest is neither stored nor part of a trace.
        # The mount that its folder is on, unless that is one of the system's.
        self.works_on = ""
        self.tool_use = {each: Series() for each in (Resource.CPU, Resource.DISK)}
        self.process_starts = Series()
        self.connections = Series()
        self.sample: SessionSample | None = None
        self.squeezes: deque[Squeeze] = deque()
        super().__init__(
            *self.use.values(), *self.tool_use.values(), self.process_starts, self.connections
        )

    def prepend(self, earlier: "SessionTrack") -> None:
        for resource, series in self.use.items():
            series.prepend(earlier.use[resource])


class Room(Track):
    """Something that can fill up: a mount, or the memory."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.resource = Resource.MEMORY if place == MEMORY else Resource.DISK
        self.size = 0.0
        self.free = 0.0
        self.mount: MountSample | None = None
        self.recent = RecentFree()
        # The bytes that live sessions' files in tmpfs take of it, when last looked at.
        self.in_tmpfs: dict[str, float] = {}
        # The sessions whose files were growing on it then; "" is a process outside all sessions.
        self.seen_writing: set[str] = set()
        self.free_bytes = Series()
        # Bytes a second; negative while space comes back.
        self.fall = Series()
        # For the memory: the share of the time that it was short, and at critical pressure.
        self.short = Series()
        self.critical = Series()
        super().__init__(self.free_bytes, self.fall, self.short, self.critical)


class History:
    def __init__(self) -> None:
        self.sessions: dict[str, SessionTrack] = {}
        self.ended: dict[str, EndedSession] = {}
        # False while the sessions' earlier use is being read back.
        self.whole = True
        self.rooms: dict[str, Room] = {}
        # The machine's use, for its charts.
        self.machine = SessionTrack("")
        self.cores: float | None = None
        self.applications: Sequence[ApplicationSample] = ()
        self.application_writes: dict[str, Track] = {}

    @property
    def size(self) -> tuple[float | None, float | None]:
        """The machine's cores and bytes of memory."""
        return self.cores, self.rooms[MEMORY].size if MEMORY in self.rooms else None

    def everyone(self) -> Mapping[str, SessionTrack | EndedSession]:
        return self.ended | self.sessions

    def session(self, session: str) -> SessionTrack:
        if session not in self.sessions:
            self.sessions[session] = SessionTrack(session)
        return self.sessions[session]

    def room(self, place: str) -> Room:
        if place not in self.rooms:
            self.rooms[place] = Room(place)
        return self.rooms[place]

    def tracks(self) -> Iterator[Track]:
        yield from (self.machine, *self.sessions.values(), *self.rooms.values())
        yield from self.application_writes.values()

    def outline(self, track: SessionTrack) -> None:
        """Keeps the outline of a track that is let go."""
        if any(series.ends for series in track.use.values()):
            ended = EndedSession(track.name, track.project, track.shared)
            self.ended.setdefault(track.id, ended).add(track.use)
