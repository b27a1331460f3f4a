"""Whether the human is told of a firing alert now. The first stage with a verdict decides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from kairos_core.alerts import Severity
from kairos_core.settings.model import Settings
from kairos_core.units import format_duration
from kairos_responder.episodes import Episode
from kairos_responder.notify.attention import Attention

# A critical alert that comes back is told at once, until it has been told this often.
FLAPS_TOLD = 2


class Action(Enum):
    TELL = auto()
    # Silently on the desktop, and in the summary.
    GLANCE = auto()
    SUMMARISE = auto()
    # Nothing now; a place in the summary that it already has, it keeps.
    WAIT = auto()
    DROP = auto()


@dataclass(frozen=True, slots=True)
class Verdict:
    action: Action
    reason: str
    due_at: float | None = None


@dataclass(frozen=True, slots=True)
class Case:
    episode: Episode
    attention: Attention
    settings: Settings
    now: float
    # While it is quiet: when that ends.
    quiet_until: float | None
    muted_until: float | None
    # Until when each feature wants a new alert held, so that it can have its say first.
    holds: Mapping[str, float]
    # When earlier episodes of the same alert were told, at this severity or above, latest first.
    told_before: Sequence[float]

    @property
    def is_repeat(self) -> bool:
        return self.attention.told_rank >= self.episode.severity.rank

    @property
    def cool_down(self) -> float:
        own = self.episode.alert.figure("cool_down")
        return self.settings.notifications.cool_down if own is None else max(own, 1)

    def is_quiet_for(self, severity: Severity) -> bool:
        overrides = self.settings.quiet_hours.override_for
        return self.quiet_until is not None and severity not in overrides


def severity(case: Case) -> Verdict | None:
    if case.episode.severity is Severity.LOW:
        return Verdict(Action.DROP, "low, so only logged")
    if not case.settings.notifications.enabled:
        return Verdict(Action.DROP, "notifications are off on this host")
    return None


def acknowledgement(case: Case) -> Verdict | None:
    rank = case.attention.acknowledged_rank
    # Waving away a glance at a filling disk is no consent to sleep through its turning critical.
    if rank is None or rank < case.episode.severity.rank == Severity.CRITICAL.rank:
        return None
    return Verdict(Action.DROP, "acknowledged")


def cool_down(case: Case) -> Verdict | None:
    if not case.is_repeat or case.attention.told_at is None:
        return None
    if (
        case.episode.severity is Severity.MEDIUM
        and "cool_down" not in case.episode.alert.annotations
    ):
        return Verdict(Action.WAIT, "a glance, and already shown")
    if (due_at := case.attention.told_at + case.cool_down) <= case.now:
        return None
    return Verdict(Action.WAIT, f"told; not again for {format_duration(case.cool_down)}", due_at)


def mute(case: Case) -> Verdict | None:
    return Verdict(Action.SUMMARISE, "muted", case.muted_until) if case.muted_until else None


def recurrence(case: Case) -> Verdict | None:
    recent = [at for at in case.told_before if case.now < at + case.cool_down]
    if not recent:
        return None
    if case.episode.severity is not Severity.CRITICAL:
        reason = f"came back within {format_duration(case.cool_down)} of being told"
        return Verdict(Action.SUMMARISE, reason, recent[0] + case.cool_down)
    due_at = case.episode.received_at + case.settings.notifications.flap_wait
    if len(recent) >= FLAPS_TOLD and case.now < due_at:
        return Verdict(Action.SUMMARISE, "keeps coming back; told again if it lasts", due_at)
    return None


def hold(case: Case) -> Verdict | None:
    for author, until in case.holds.items():
        if case.now < until:
            return Verdict(Action.WAIT, f"held for {author}", until)
    return None


def quiet_hours(case: Case) -> Verdict | None:
    # A mere reminder wakes no one, however severe the alert.
    if case.is_quiet_for(case.episode.severity) or (case.quiet_until and case.is_repeat):
        return Verdict(Action.SUMMARISE, "quiet hours; waits for the summary", case.quiet_until)
    return None


def glance(case: Case) -> Verdict | None:
    if case.episode.severity is not Severity.MEDIUM:
        return None
    alert = case.episode.alert
    about_use = alert.is_own and ("resource" in alert.labels or "mount" in alert.labels)
    action = Action.GLANCE if about_use and not case.is_repeat else Action.SUMMARISE
    return Verdict(action, "a glance; waits for the summary")


STAGES: Sequence[Callable[[Case], Verdict | None]] = (
    severity,
    acknowledgement,
    cool_down,
    mute,
    recurrence,
    hold,
    quiet_hours,
    glance,
)


def decide(case: Case) -> Verdict:
    for stage in STAGES:
        if verdict := stage(case):
            return verdict
    return Verdict(Action.TELL, "reminded" if case.is_repeat else "told", case.now + case.cool_down)
