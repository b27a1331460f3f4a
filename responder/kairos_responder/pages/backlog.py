"""Channels whose messages do not go. Without this, "you were told" would be all that shows."""

from kairos_core.alerts import Severity
from kairos_core.units import MINUTE
from kairos_responder.context import Context
from kairos_responder.notify.outbox import Outbox

PATIENCE = 2 * MINUTE


def stuck_channels(context: Context) -> dict[str, float]:
    """Since when each has had a message waiting that nothing is meant to hold back."""
    now, settings = context.clock.now(), context.settings()
    sending = settings.notifications
    overdue = now - PATIENCE - max(sending.group_wait, sending.storm_gap)
    due = [
        s.rank for s in (Severity.HIGH, Severity.CRITICAL) if not settings.quiet_hours.holds(s, now)
    ]
    stuck = {}
    for to, oldest in Outbox(context.database, context.episodes).oldest().items():
        since = min((oldest[rank] for rank in due if rank in oldest), default=now)
        if sending.enabled and since < overdue:
            stuck[to.channel] = since
    return stuck
