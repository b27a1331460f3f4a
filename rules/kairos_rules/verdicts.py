"""What a condition is given, and what it answers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from kairos_core.alerts import Severity
from kairos_core.insight import RuleState
from kairos_core.resources import Resource
from kairos_core.settings.model import Settings
from kairos_core.units import format_duration
from kairos_rules.history import History, Room, SessionTrack
from kairos_rules.limits import ROUNDING, Windows, is_total
from kairos_rules.peaks import Peaks
from kairos_rules.series import Series
from kairos_rules.usuals import Usuals

FIRING, CLEAR, UNKNOWN = RuleState.FIRING, RuleState.CLEAR, RuleState.UNKNOWN


class Verdict(NamedTuple):
    rule: str
    resource: Resource
    state: RuleState
    value: float | None = None
    threshold: float | None = None
    window: float | None = None
    usual: float | None = None
    # Why it does not fire, or what a storm counts.
    remark: str = ""
    severity: Severity = Severity.MEDIUM
    # Recovery is `present` staying under `recovers_below`. For a rule with a usual, that limit is
    # frozen when the alert begins.
    present: float | None = None
    recovers_below: float | None = None
    seconds_left: float | None = None


class Words(NamedTuple):
    title: str
    sentence: str
    advice: str = ""


@dataclass(slots=True)
class SessionCase:
    """One session's use of one resource, at the end of a step."""

    now: float
    settings: Settings
    history: History
    usuals: Usuals
    track: SessionTrack
    resource: Resource
    series: Series
    windows: Windows
    # Use before this moment has been dealt with, and counts in no window.
    recovered_at: float = 0.0
    # Set for `explain`. Otherwise a condition says nothing of use that is plainly harmless.
    thorough: bool = False
    _uses: dict[float, tuple[float, float]] = field(default_factory=dict)

    def use_over(self, window: float) -> tuple[float, float]:
        """The mean if the unknown time was idle, and the mean of the observed time.

        The first is the least that the window holds, and so the one to hold against a floor.
        """
        if known := self._uses.get(window):
            return known
        start = self.now - window
        if self.recovered_at > start:
            total, seen = self.series.between(self.recovered_at, self.now)
            seen += self.recovered_at - start
        else:
            total, seen = self.series.between(start, self.now)
        known = self._uses[window] = total / window, total / seen if seen else 0.0
        return known

    def is_blip(self, window: float, level: float) -> bool:
        """Whether too few of the short window's steps reach the level. No longer window is one."""
        if window != self.windows.short.seconds:
            return False
        high = self.series.seconds_at(level * ROUNDING, self.now - window)
        # Steps end with a sample, so six of them are not exactly six minutes.
        slack = min(self.settings.history.step, window / 10) / 4
        return high < self.settings.unusual_use.windows.high_share * window - slack

    def is_heavy(self) -> bool:
        return self.usuals.is_heavy(self.track, self.resource, self.now, self.windows.day.floor)

    def peaks(self, window: float) -> Peaks:
        return self.usuals.peaks(self.track, self.resource, window)


@dataclass(slots=True)
class RoomCase:
    now: float
    settings: Settings
    room: Room


Case = TypeVar("Case", SessionCase, RoomCase)


@dataclass(frozen=True)
class Condition(Generic[Case]):
    alertname: str
    rules: tuple[str, ...]
    judge: Callable[[Case], Iterable[Verdict]]
    # Puts a firing verdict in words, given the name of the session or the mount.
    describe: Callable[[Verdict, str], Words]
    resources: tuple[Resource, ...] = tuple(Resource)
    # Too quick for steps.
    every_sample: bool = False


def state_of(fires: bool) -> RuleState:
    return FIRING if fires else CLEAR


def as_observed(verdict: Verdict, least: float, floor: float) -> Verdict:
    """Makes the value times the window the true total, for a window that is not full."""
    value, window = verdict.value or 0, verdict.window or 0
    if least >= value * 0.999:
        return verdict
    if verdict.state is not FIRING:
        return verdict._replace(value=least) if is_total(verdict.resource) else verdict
    threshold = max(verdict.threshold or 0, floor * value / least)
    return verdict._replace(window=window * least / value, threshold=threshold)


def the_last(window: float | None) -> str:
    return "the last " + format_duration(window or 0).removeprefix("1 ")


def amount(verdict: Verdict, level: float | None) -> str:
    """One of a verdict's levels; a rate as the total over its window."""
    return verdict.resource.describe(level or 0, verdict.window)
