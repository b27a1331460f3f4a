"""Whether an alert draws an ask now. The responder and `kairos replay` both decide here."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from kairos_core.alerts import Alert, Severity
from kairos_core.resources import Resource
from kairos_core.settings.asks import AskSettings
from kairos_core.units import DAY, HOUR, WEEK

TEMP_FOLDER = "temp_folder"
STORM = "storm"

# By the `cause` label. A shared daemon is the tool's own process.
_FUTILE = {
    "tool": "the tool's own process is the cause, which its model cannot mend",
    "leftovers": "the session has ended",
}
# A use of exactly three times the last has tripled, whatever the rounding on the way.
_ROUNDING = 1 - 1e-5


@dataclass(frozen=True)
class Occasion:
    """A reason to ask one session about one thing."""

    session: str
    resource: Resource
    # The resource, or TEMP_FOLDER or STORM.
    subject: str
    # Tells one unusual use from the next.
    episode: str
    # The session's use, in the resource's units.
    value: float | None
    machine_critical: bool = False
    # Why an ask would be of no use now, if it would not.
    futile: str = ""
    # When a burst of use began. None for what will not end by itself, or has lasted already.
    burst_began: float | None = None


@dataclass(frozen=True)
class PastAsk:
    at: float
    occasion: Occasion


@dataclass(frozen=True)
class Decision:
    ask: bool
    reason: str


def occasions(alert: Alert) -> list[Occasion]:
    """Whom a firing alert concerns: the session that it names, or those that it blames."""
    labels = alert.labels
    if labels.get("resource", "").lower() not in tuple(Resource):
        return []
    resource = Resource(labels["resource"].lower())
    rule = labels.get("rule", "")
    subject = rule if rule in (TEMP_FOLDER, STORM) else resource.value
    # A jump is often over by the time it is judged, and is worth an ask all the same.
    stopped = "calm_since" in alert.annotations and rule != "memory_jump"
    calm = "the use has stopped" if stopped else ""
    began = alert.figure("use_began")
    if session := labels.get("session"):
        episode = f"{alert.key}@{began or alert.starts_at:.0f}"
        level = alert.figure("level") or alert.figure("value")
        futile = _FUTILE.get(labels.get("cause", ""), calm)
        brief = alert.name == "UnusualUse" and (alert.figure("window") or 0) <= HOUR
        burst_began = began if brief else None
        return [Occasion(session, resource, subject, episode, level, False, futile, burst_began)]
    # The alerts about one mount that overlap are one trouble, and say when it began.
    trouble = f"machine:{labels.get('mount', '')}" if began else alert.key
    episode = f"{trouble}@{began or alert.starts_at:.0f}"
    critical, tools = alert.severity is Severity.CRITICAL, _blamed_tools(alert)
    return [
        Occasion(
            session,
            resource,
            subject,
            episode,
            level,
            critical,
            _FUTILE["tool"] if session in tools else calm,
        )
        for session, level in blamed_sessions(alert).items()
    ]


def _blamed_tools(alert: Alert) -> list[object]:
    try:
        return list(json.loads(alert.annotations.get("blamed_tools", "[]")))
    except (ValueError, TypeError, RecursionError):
        return []


def blamed_sessions(alert: Alert) -> dict[str, float]:
    """The sessions behind a machine's alert, each with its use."""
    try:
        blamed = json.loads(alert.annotations.get("blamed", "{}"))
        return {str(session): float(use) for session, use in blamed.items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return {}


def decide(
    occasion: Occasion, past: Sequence[PastAsk], now: float, settings: AskSettings
) -> Decision:
    """`past` holds that session's asks, oldest first."""
    if occasion.futile:
        return Decision(False, occasion.futile)
    same_subject = [ask for ask in past if ask.occasion.subject == occasion.subject]
    same_episode = [ask for ask in same_subject if ask.occasion.episode == occasion.episode]
    if (
        occasion.machine_critical
        and settings.critical_overrides
        and not any(ask.occasion.machine_critical for ask in same_episode)
    ):
        return Decision(True, "the machine turned critical")
    if sum(now - ask.at < DAY for ask in past) >= settings.daily_cap:
        return Decision(False, "the daily cap on asks is reached")
    if any(
        now - ask.at < settings.subject_gap and ask.occasion.subject != occasion.subject
        for ask in past
    ):
        return Decision(False, "it was just asked about something else")
    if not same_subject:
        return Decision(True, "a new unusual use")
    last = same_subject[-1]
    before = last.occasion.value
    if before and occasion.value and occasion.value >= settings.worse_ratio * before * _ROUNDING:
        return Decision(True, "the use is far worse than at the last ask")
    if same_episode and settings.once_per_episode:
        return Decision(False, "it was already asked about this use")
    if now - last.at < settings.repeat_gap:
        return Decision(False, "it was asked about this a short while ago")
    week = [ask for ask in past if now - ask.at < WEEK]
    young = occasion.burst_began is not None and now - occasion.burst_began < settings.patience
    if young and len(week) >= settings.often and last in week:
        return Decision(False, "it is asked often, and this use may yet end by itself")
    return Decision(True, "a new unusual use")
