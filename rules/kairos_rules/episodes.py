"""An episode is one alert, from the verdict that began it to the recovery that was measured."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_rules.blame import Blame
from kairos_rules.verdicts import Verdict


class Subject(NamedTuple):
    alertname: str
    resource: Resource
    session: str = ""
    # A mount, or the memory.
    place: str = ""


@dataclass(eq=False)
class Episode:
    subject: Subject
    starts_at: float
    verdict: Verdict
    severity: Severity
    # The lowest that any of its verdicts has set. It never rises with the usual.
    recovers_below: float
    # When the use that an ask would be about began. One ask goes out for each.
    use_began: float
    fired_at: float
    # The use when it began or last tripled, and how often it has.
    level: float | None = None
    worse: int = 0
    blame: Blame = field(default_factory=Blame)
    # Observed seconds in a row, so that neither runs out in sleep.
    calm_for: float = 0.0
    milder_for: float = 0.0
    calm_since: float | None = None
    ended_at: float | None = None
    # Why it ended, if not by recovering.
    unrecovered: str = ""


class Episodes:
    def __init__(self) -> None:
        self.open: dict[Subject, Episode] = {}
        self.recovered_at: dict[Subject, float] = {}
        self._changed: dict[Episode, None] = {}

    def begin(self, subject: Subject, verdict: Verdict, now: float) -> Episode:
        limit = verdict.recovers_below or 0.0
        episode = Episode(subject, now, verdict, verdict.severity, limit, now, now)
        self.open[subject] = episode
        self.touch(episode)
        return episode

    def touch(self, episode: Episode) -> None:
        """Marks a change that a reader of the alert would act on."""
        self._changed[episode] = None

    def take_changed(self) -> list[Episode]:
        changed = list(self._changed)
        self._changed.clear()
        return changed

    def follow(
        self, episode: Episode, present: float | None, now: float, seconds: float, needed: float
    ) -> None:
        """Counts `seconds` at the `present` level towards the `needed` calm. None is unknown."""
        if present is None:
            return
        calm = present < episode.recovers_below
        if calm != (episode.calm_since is not None):
            episode.calm_since = now - seconds if calm else None
            self.touch(episode)
        episode.calm_for = episode.calm_for + seconds if calm else 0.0
        # Steps end with a sample, so ten of them are not exactly ten minutes.
        if calm and episode.calm_for >= needed - min(seconds, needed / 10) / 4:
            self.recovered_at[episode.subject] = now
            self.end(episode, now)

    def grade(self, episode: Episode, severity: Severity, seconds: float, needed: float) -> None:
        """Rises at once and steps down slowly, so that a wobble wakes no one twice."""
        milder = severity.rank < episode.severity.rank
        episode.milder_for = episode.milder_for + seconds if milder else 0.0
        # One that is on its way out ends at the level that it was told at.
        overdue = episode.milder_for >= needed and episode.calm_since is None
        if overdue or severity.rank > episode.severity.rank:
            episode.severity, episode.milder_for = severity, 0.0
            self.touch(episode)

    def end(self, episode: Episode, now: float, unrecovered: str = "") -> None:
        del self.open[episode.subject]
        episode.ended_at, episode.unrecovered = now, unrecovered
        self.touch(episode)
