"""Hardware: the memory and the disks, with the time left and who is behind it."""

from dataclasses import dataclass, replace
from typing import Any

from flask import g

from kairos_core.insight import Chart, Outlook
from kairos_core.resources import Resource
from kairos_core.snapshot import Snapshot
from kairos_core.units import HOUR, WEEK, format_size
from kairos_responder.notify.listing import list_alerts
from kairos_responder.pages.drawing import Plot, plot, recorded_span
from kairos_responder.pages.gauges import Gauge, disk_gauges, memory_gauge
from kairos_responder.pages.moments import moments_of
from kairos_responder.pages.sources import Sources, unless_down

SPAN = 6 * HOUR
# How far an hour's pace says anything. Memory comes and goes all day.
DISK_HORIZON = 2 * WEEK
MEMORY_HORIZON = 3 * HOUR
USERS_SHOWN = 6
MOMENTS_SHOWN = 20


@dataclass(frozen=True)
class User:
    """A session or an outside application, and what it takes."""

    name: str
    session: str | None
    level: float


@dataclass(frozen=True)
class Device:
    gauge: Gauge
    outlook: Outlook | None
    plot: Plot | None

    @property
    def runs_out_soon(self) -> bool:
        left = self.outlook.seconds_left if self.outlook else None
        return left is not None and left < (DISK_HORIZON if self.gauge.mount else MEMORY_HORIZON)


def hardware(sources: Sources) -> dict[str, Any]:
    alerts = list_alerts(sources.context, "resources")
    page: dict[str, Any] = {
        "moments": moments_of(sources, [a for a in alerts if a.page == "/hardware"][:MOMENTS_SHOWN])
    }
    outlooks: dict[str, Outlook] = {}
    charts: dict[str, Chart] = {}
    with unless_down("rules"):
        outlooks = {outlook.mount: outlook for outlook in sources.insight.outlooks()}
        step = sources.context.settings().history.step
        span = recorded_span(sources.insight.chart(Resource.MEMORY, SPAN), SPAN, step)
        charts = {"": sources.insight.chart(Resource.MEMORY, span)}
        charts |= sources.insight.free_space(span)

    def device(gauge: Gauge) -> Device:
        mount = gauge.mount.mount if gauge.mount else ""
        chart = None if gauge.is_idle else charts.get(mount)
        drawn = chart and plot(
            replace(chart, usual=None),
            format_size,
            g.zone,
            threshold_name="floor",
            ceiling=None if mount else gauge.size,
        )
        return Device(gauge, outlooks.get(mount), drawn or None)

    with unless_down("exporter"):
        snapshot = sources.context.exporter.snapshot()
        page |= {
            "host": snapshot.host,
            "memory": device(memory_gauge(snapshot)),
            "disks": [device(gauge) for gauge in disk_gauges(snapshot)],
            "holders": _largest_users(snapshot, Resource.MEMORY),
            "writers": _largest_users(snapshot, Resource.DISK),
        }
    return page


def _largest_users(snapshot: Snapshot, resource: Resource) -> list[User]:
    users = [User(s.name, s.session, s.level(resource) or 0) for s in snapshot.sessions]
    for outside in snapshot.applications:
        taken = outside.memory_bytes if resource is Resource.MEMORY else outside.disk_write_rate
        users.append(User(outside.application, None, taken or 0))
    return sorted((user for user in users if user.level), key=lambda u: -u.level)[:USERS_SHOWN]
