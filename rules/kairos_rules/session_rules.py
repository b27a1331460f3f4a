"""Runs the conditions on a session, and turns their verdicts into episodes."""

from collections.abc import Callable, Iterable, Sequence

from kairos_core.resources import Resource
from kairos_core.settings.model import Settings
from kairos_rules.blame import Blame, tool_is_cause
from kairos_rules.conditions import SESSION_CONDITIONS, USE_CONDITIONS, leak
from kairos_rules.episodes import Episode, Episodes, Subject
from kairos_rules.history import History, SessionTrack
from kairos_rules.limits import ROUNDING, windows_for
from kairos_rules.usuals import Usuals
from kairos_rules.verdicts import FIRING, Condition, SessionCase, Verdict

UNUSUAL_USE = "UnusualUse"
# These say how things stand; the other rules, that something has changed.
_STANDING = ("above_others", "ceiling")


class SessionRules:
    """Made anew when the settings or the size of the machine change."""

    def __init__(self, history: History, episodes: Episodes, settings: Settings) -> None:
        self._history = history
        self._episodes = episodes
        self._settings = settings
        self._rules = rules = settings.unusual_use
        self.usuals = Usuals(history, rules)
        self.windows = {each: windows_for(each, rules, *history.size) for each in Resource}
        # No window can come to pass its floor while the present use is under all of them.
        self._harmless = {
            resource: min(window.floor for window in windows) * ROUNDING
            for resource, windows in self.windows.items()
        }
        disk, day = Resource.DISK, rules.windows.day
        self._harmless[disk] = min(self._harmless[disk], rules.ceiling / day * ROUNDING)
        # A usual that rises is no recovery, but a floor that the user has raised is their word.
        for subject, episode in episodes.open.items():
            if subject.alertname == UNUSUAL_USE and episode.verdict.rule != "leak":
                least = rules.recovery.share * self._harmless[subject.resource]
                episode.recovers_below = max(episode.recovers_below, least)
        self._least_leak = rules.leak.rise * (rules.leak.spans - 1) * ROUNDING
        self._use_conditions = {
            resource: [each.judge for each in USE_CONDITIONS if resource in each.resources]
            for resource in Resource
        }

    def case(self, track: SessionTrack, resource: Resource, alertname: str) -> SessionCase:
        return SessionCase(
            track.seen_at,
            self._settings,
            self._history,
            self.usuals,
            track,
            resource,
            track.use[resource],
            self.windows[resource],
            self._episodes.recovered_at.get(Subject(alertname, resource, track.id), 0.0),
        )

    def judge_step(self, track: SessionTrack) -> None:
        now, seconds, levels = track.last_step
        open_episodes, harmless = self._episodes.open, self._harmless
        for resource, level in zip(track.use, levels, strict=False):
            if level is None:
                continue
            # A plain tuple finds a Subject, and this line runs for every figure of a trace.
            episode = open_episodes.get((UNUSUAL_USE, resource, track.id, ""))  # type: ignore[call-overload]
            if level >= harmless[resource]:
                self._judge_use(track, resource, self._use_conditions[resource], level, episode)
            elif (
                level >= self._least_leak
                and resource is Resource.MEMORY
                and leak.has_climbed(track.use[resource], now, self._rules.leak)
            ):
                self._judge_use(track, resource, [leak.judge], level, episode)
            if episode:
                self._episodes.follow(episode, level, now, seconds, self._rules.recovery.after)
        if track.sample or track.squeezes:
            for condition in SESSION_CONDITIONS:
                if not condition.every_sample:
                    self._judge_alone(condition, track, seconds)

    def judge_sample(self, track: SessionTrack, seconds: float) -> None:
        for condition in SESSION_CONDITIONS:
            if condition.every_sample:
                self._judge_alone(condition, track, seconds)

    def _judge_use(
        self,
        track: SessionTrack,
        resource: Resource,
        judges: Sequence[Callable[[SessionCase], Iterable[Verdict]]],
        level: float,
        episode: Episode | None,
    ) -> None:
        case = self.case(track, resource, UNUSUAL_USE)
        firing = [
            verdict
            for judge in judges
            for verdict in judge(case)
            # Use that has already stopped is no reason to ask.
            if verdict.state is FIRING and level >= (verdict.recovers_below or 0)
        ]
        if episode is None:
            if not firing:
                return
            subject = Subject(UNUSUAL_USE, case.resource, case.track.id)
            episode = self._episodes.begin(subject, firing[0], case.now)
            episode.level = max(level, firing[0].value or 0)
        if firing:
            self._absorb(episode, firing, case)
        self._watch_for_worse(episode, case, level)

    def _absorb(self, episode: Episode, firing: Sequence[Verdict], case: SessionCase) -> None:
        """The alert states the worst that was seen, and recovers below all that was broken."""
        episode.recovers_below = min(
            episode.recovers_below, *(verdict.recovers_below or 0 for verdict in firing)
        )
        if (firing[0].value or 0) > (episode.verdict.value or 0):
            episode.verdict = firing[0]
        if change := next((each for each in firing if each.rule not in _STANDING), None):
            # An alert that has been open for days must not hide a fresh incident.
            _, quiet = case.series.between(episode.fired_at, case.now)
            if quiet > max(self._rules.new_use_after, change.window or 0):
                episode.verdict, episode.use_began = change, case.now
                episode.level = max(case.series.levels[-1], change.value or 0)
                self._episodes.touch(episode)
            episode.fired_at = case.now
        self._find_cause(episode, case)

    def _watch_for_worse(self, episode: Episode, case: SessionCase, level: float) -> None:
        far_worse = (episode.level or 0) * self._settings.asks.worse_ratio * ROUNDING
        if level < far_worse:
            return
        window = case.windows.short.seconds
        lasting, _ = case.use_over(window)
        if lasting >= far_worse and not case.is_blip(window, far_worse):
            episode.level, episode.worse = max(level, lasting), episode.worse + 1
            if (episode.verdict.value or 0) < lasting and episode.verdict.rule != "leak":
                episode.verdict = episode.verdict._replace(value=lasting, window=window)
            self._find_cause(episode, case)
            self._episodes.touch(episode)

    def _judge_alone(
        self, condition: Condition[SessionCase], track: SessionTrack, seconds: float
    ) -> None:
        for resource in condition.resources:
            subject = Subject(condition.alertname, resource, track.id)
            case = self.case(track, resource, condition.alertname)
            for verdict in condition.judge(case):
                episode = self._episodes.open.get(subject)
                if verdict.state is FIRING:
                    episode = episode or self._episodes.begin(subject, verdict, case.now)
                    self._keep_worst(episode, verdict, case)
                if episode:
                    needed = self._rules.recovery.after
                    self._episodes.follow(episode, verdict.present, case.now, seconds, needed)

    def _keep_worst(self, episode: Episode, verdict: Verdict, case: SessionCase) -> None:
        value = verdict.value or 0
        if episode.level is None:
            episode.level = value
            if verdict.rule == "memory_jump":
                self._find_cause(episode, case)
        elif value >= episode.level * self._settings.asks.worse_ratio:
            episode.level, episode.worse = value, episode.worse + 1
            self._episodes.touch(episode)
        if value > (episode.verdict.value or 0):
            episode.verdict = verdict

    def _find_cause(self, episode: Episode, case: SessionCase) -> None:
        if case.track.sample is None:
            return
        is_tool = tool_is_cause(case.track, case.resource, case.now, self._settings)
        if is_tool != bool(episode.blame.tools):
            episode.blame = Blame(tools=(case.track.id,) if is_tool else ())
            self._episodes.touch(episode)
