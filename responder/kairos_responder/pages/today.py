"""Today: what needs the human, what Kairos asked, and what waits."""

from typing import Any

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_core.units import DAY, count_of
from kairos_responder.notify.listing import list_alerts, unheeded_counts
from kairos_responder.notify.summary import pending_summary
from kairos_responder.pages.gauges import disk_gauges, memory_gauge
from kairos_responder.pages.moments import moments_of
from kairos_responder.pages.sources import Sources, unless_down
from kairos_responder.watches import watch_states

MOMENTS_SHOWN = 30
MOMENTS_DRAWN = 5
ENDED_SHOWN = 15
BUSIEST_SHOWN = 5
DISKS_SHOWN = 4
SUMMARY_LINES = 8


def today(sources: Sources) -> dict[str, Any]:
    context = sources.context
    now = context.clock.now()
    counts = context.episodes.count_firing()
    # A low alert is only logged.
    counts.pop(Severity.LOW, None)
    firing = list_alerts(context, "firing", min(MOMENTS_SHOWN, sum(counts.values())))
    # What the human has already dealt with steps back.
    firing.sort(key=lambda alert: bool(alert.acknowledged or alert.muted_until))
    ended = [
        alert
        for alert in list_alerts(context, "ended", ENDED_SHOWN)
        if now - (alert.ended_at or 0) < DAY and alert.severity is not Severity.LOW
    ]
    shown = {alert.id for alert in (*firing, *ended)}
    page: dict[str, Any] = {
        "verdict": _verdict(unheeded_counts(context)) or ("Nothing new" if firing else ""),
        "moments": moments_of(sources, firing, MOMENTS_DRAWN),
        "more": sum(counts.values()) - len(firing),
        "ended": moments_of(sources, ended),
        "other_asks": [a for a in sources.desk.current() if a.alert not in shown][:MOMENTS_SHOWN],
        "summary": pending_summary(context, SUMMARY_LINES),
    }
    with unless_down("exporter"):
        snapshot = context.exporter.snapshot()
        live = [sample for sample in snapshot.sessions if not sample.ended]
        disks = [gauge for gauge in disk_gauges(snapshot) if not gauge.is_idle]
        page["gauges"] = [memory_gauge(snapshot), *disks[:DISKS_SHOWN]]
        page["session_count"] = len(live)
        page["busiest"] = sorted(
            live, key=lambda s: (-round(s.level(Resource.CPU) or 0, 1), -(s.memory_bytes or 0))
        )[:BUSIEST_SHOWN]
        page["watches"] = watch_states(context, sources.watches)
    return page


def _verdict(counts: dict[Severity, int]) -> str:
    urgent = counts.get(Severity.CRITICAL, 0) + counts.get(Severity.HIGH, 0)
    if urgent:
        return f"{count_of(urgent, 'thing')} need{'s' if urgent == 1 else ''} you"
    if glances := counts.get(Severity.MEDIUM, 0):
        return f"{count_of(glances, 'thing is', 'things are')} worth a glance"
    return ""
