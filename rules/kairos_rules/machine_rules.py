"""Runs the conditions on the mounts and the memory, and turns their verdicts into episodes."""

from kairos_core.alerts import Severity
from kairos_core.settings.model import Settings
from kairos_rules.blame import blame_for
from kairos_rules.conditions import ROOM_CONDITIONS
from kairos_rules.episodes import Episode, Episodes, Subject
from kairos_rules.history import History, Room
from kairos_rules.verdicts import FIRING, RoomCase, Verdict

# Ways to say that one room is running out. While one is open, another speaks only with worse news;
# but a runaway always does, since the brake acts on it.
_SAME_TROUBLE = ("Runaway", "DiskLow", "DiskFilling", "MemoryShort")


class MachineRules:
    def __init__(self, history: History, episodes: Episodes, settings: Settings) -> None:
        self._history = history
        self._episodes = episodes
        self._settings = settings

    def judge(self, room: Room, seconds: float, step: float | None) -> None:
        """After a sample of `seconds`; `step` is the length of the step that it completed."""
        case = RoomCase(room.seen_at, self._settings, room)
        for condition in ROOM_CONDITIONS:
            observed = seconds if condition.every_sample else step
            if room.resource in condition.resources and observed is not None:
                subject = Subject(condition.alertname, room.resource, place=room.place)
                for verdict in condition.judge(case):
                    self._apply(subject, verdict, case, observed)

    def _apply(self, subject: Subject, verdict: Verdict, case: RoomCase, seconds: float) -> None:
        episodes, machine = self._episodes, self._settings.machine
        episode = episodes.open.get(subject)
        if episode is None and verdict.state is not FIRING:
            return
        rivals = self._rivals(subject)
        told = max((rival.severity.rank for rival in rivals), default=-1)
        if episode is None:
            if verdict.severity.rank <= told and verdict.rule != "runaway":
                return
            episode = episodes.begin(subject, verdict, case.now)
            episode.use_began = min((rival.use_began for rival in rivals), default=case.now)
        if verdict.state is FIRING:
            episode.verdict, episode.fired_at = verdict, case.now
            self.find_blame(episode, case)
        if not (verdict.severity is Severity.CRITICAL and told == Severity.CRITICAL.rank):
            episodes.grade(episode, verdict.severity, seconds, machine.recovery)
        needed = machine.runaway.recovery if verdict.rule == "runaway" else machine.recovery
        episodes.follow(episode, verdict.present, case.now, seconds, needed)

    def _rivals(self, subject: Subject) -> list[Episode]:
        if subject.alertname not in _SAME_TROUBLE:
            return []
        others = (
            subject._replace(alertname=name) for name in _SAME_TROUBLE if name != subject.alertname
        )
        return [episode for other in others if (episode := self._episodes.open.get(other))]

    def find_blame(self, episode: Episode, case: RoomCase) -> None:
        earlier, blame = episode.blame, blame_for(episode.verdict, case, self._history)
        episode.blame = blame
        ratio = self._settings.asks.worse_ratio
        level = max(blame.sessions.values(), default=None)
        if level and episode.level and level >= ratio * episode.level:
            episode.level, episode.worse = level, episode.worse + 1
            self._episodes.touch(episode)
        episode.level = episode.level or level
        if (set(blame.sessions), blame.tools) != (set(earlier.sessions), earlier.tools):
            self._episodes.touch(episode)
