"""How an alert's severity follows from its ask."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from kairos_core.alerts import Alert, Severity
from kairos_core.ask_policy import TEMP_FOLDER
from kairos_responder.asks.ask import Ask
from kairos_responder.asks.states import State

MEMORY_JUMP = "memory_jump"


class Reason(StrEnum):
    UNANSWERED = "the session did not answer"
    UNREACHABLE = "the session cannot be asked"
    NOT_REACHED = "the ask did not reach the session"
    NO_BETTER = "the session answered, but is no better, and the machine is in trouble"
    CRITICAL_MACHINE = "the machine is critical"
    ONLY_THE_HUMAN = "the session's model cannot mend this"
    REPLIED = "the session replied"
    ASKED_BEFORE = "the session had already been asked about its memory"

    @property
    def level(self) -> Severity:
        return Severity.MEDIUM if self in (Reason.REPLIED, Reason.ASKED_BEFORE) else Severity.HIGH


_FAILED_ASKS = {
    State.UNANSWERED: Reason.UNANSWERED,
    State.UNREACHABLE: Reason.UNREACHABLE,
    State.NOT_REACHED: Reason.NOT_REACHED,
}


def machine_trouble(alerts: Iterable[Alert]) -> Severity | None:
    """The worst of the alerts about the memory, and about the disks that matter to sessions."""
    troubles = (
        alert.severity
        for alert in alerts
        if alert.is_own and "session" not in alert.labels
        if alert.severity is Severity.CRITICAL or "aside" not in alert.annotations
    )
    return max(troubles, key=lambda severity: severity.rank, default=None)


def level_reason(
    alert: Alert, asks: Sequence[Ask], machine: Severity | None, asked_before: bool
) -> Reason | None:
    """Why the alert leaves the severity that it came with, if it does.

    `asks` has each session's latest for this alert; `machine` is from `machine_trouble`.
    """
    # Its sender wants it only logged.
    if alert.severity is Severity.LOW:
        return None
    if machine and any(ask.outcome.no_better for ask in asks):
        return Reason.NO_BETTER
    if "session" not in alert.labels:
        return None
    state = asks[-1].state if asks else None
    rule = alert.labels.get("rule")
    if rule == MEMORY_JUMP:
        replied = Reason.REPLIED if state is State.ANSWERED else None
        return replied or (Reason.ASKED_BEFORE if asked_before else None)
    if rule == TEMP_FOLDER:
        return Reason.UNANSWERED if state is State.UNANSWERED else None
    if state is State.DECLINED:
        return None
    if state in _FAILED_ASKS:
        return _FAILED_ASKS[state]
    if alert.is_own and alert.labels.get("cause"):
        return Reason.ONLY_THE_HUMAN
    return Reason.CRITICAL_MACHINE if machine is Severity.CRITICAL else None
