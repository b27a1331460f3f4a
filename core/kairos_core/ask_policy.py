"""Whether an alert draws an ask now. The responder and `kairos replay` both decide here."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from kairos_core.alerts import Alert, Severity
from kairos_core.resources import Resource
from kairos_core.settings.asks import AskSettings
from kairos_core.units import DAY

TEMP_FOLDER = "temp_folder"
STORM = "storm"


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
    episode = f"{alert.key}@{alert.starts_at:.0f}"
    if session := labels.get("session"):
        return [Occasion(session, resource, subject, episode, alert.figure("value"))]
    critical = alert.severity is Severity.CRITICAL
    return [
        Occasion(session, resource, subject, episode, value, critical)
        for session, value in blamed_sessions(alert).items()
    ]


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
    if before and occasion.value and occasion.value >= settings.worse_ratio * before:
        return Decision(True, "the use is far worse than at the last ask")
    if same_episode and settings.once_per_episode:
        return Decision(False, "it was already asked about this use")
    if now - last.at < settings.repeat_gap:
        return Decision(False, "it was asked about this a short while ago")
    return Decision(True, "a new unusual use")
