"""Sessions: the list, and one session in detail."""

from contextlib import suppress
from typing import Any

from flask import g, request

from kairos_core.errors import NotFoundError
from kairos_core.findings import REMOVE_TEMP_FOLDERS, STOP_LEFTOVERS
from kairos_core.leftovers import describe_totals
from kairos_core.pauses import describe_pauses, still_paused
from kairos_core.resources import Resource
from kairos_core.text import printable
from kairos_core.units import MINUTE
from kairos_responder.api.roster import SessionRow, sessions_of
from kairos_responder.notify.listing import list_alerts
from kairos_responder.pages.charts import plot_lately
from kairos_responder.pages.drawing import sparkline
from kairos_responder.pages.moments import moments_of
from kairos_responder.pages.sources import Sources, unless_down

LEFTOVERS_SHOWN = 30
ASKS_SHOWN = 20
# A page that stays open must not keep Kairos walking abandoned folders.
LEFTOVER_AGE = 10 * MINUTE


def sessions(sources: Sources) -> dict[str, Any]:
    context = sources.context
    order = next((r for r in Resource if r == request.args.get("sort")), None)
    search = request.args.get("q", "").strip()
    page: dict[str, Any] = {
        "order": order,
        "search": search,
        "standings": {},
        "sparkline": sparkline,
        "paused": describe_pauses(still_paused(context.home)),
    }
    with unless_down("rules"):
        page["standings"] = {(s.session, s.resource): s for s in sources.insight.standings()}
    with unless_down("exporter"):
        rows = sources.roster.rows()
        found = [r for r in rows if search.casefold() in f"{r.name} {r.tool} {r.folder}".casefold()]
        page["count"] = sum(row.ended_at is None for row in rows)
        page["rows"] = sorted(found, key=lambda row: -_weight(row, order))
        left = context.inspector.leftovers(patience=0, max_age=LEFTOVER_AGE)
        page |= {
            "leftovers": sorted(left, key=lambda each: -(each.size_bytes or 0))[:LEFTOVERS_SHOWN],
            "leftover_count": len(left),
            "leftover_totals": describe_totals(left),
            "clearing": (STOP_LEFTOVERS, REMOVE_TEMP_FOLDERS),
        }
    return page


def session(sources: Sources, wanted: str) -> dict[str, Any]:
    """It also serves a session that has gone, for as long as anything is known of it."""
    context = sources.context
    key = sources.roster.id_of(wanted)
    row, name = None, None
    page: dict[str, Any] = {"plots": {}, "explanations": []}
    with unless_down("exporter"), suppress(NotFoundError):
        row = sources.roster.row(key)
    with unless_down("rules"), suppress(NotFoundError):
        name = next((each.name for each in sources.insight.recorded() if each.session == key), None)
        page["plots"] = {r: plot_lately(sources, key, r) for r in Resource}
        page["explanations"] = sources.insight.explain(key) if row else []
    asks = sources.desk.reports(key, ASKS_SHOWN)
    own = {e.id for e in context.episodes.firing_about_resources() if key in sessions_of(e.alert)}
    alerts = [a for a in list_alerts(context, "resources", -1) if a.id in own] if own else []
    name = row.name if row else name or (asks[0].name if asks else None)
    if name is None and not alerts and not g.down:
        raise NotFoundError(
            f"no session is called {printable(wanted)!r}; it may have ended long ago"
        )
    moments = moments_of(sources, alerts)
    shown = {ask.code for moment in moments for ask in moment.asks}
    return page | {
        "id": key,
        "name": name or key,
        "row": row,
        "moments": moments,
        "asks": [ask for ask in asks if ask.code not in shown],
        "was_asked": bool(asks),
    }


def _weight(row: SessionRow, order: Resource | None) -> float:
    if order:
        return row.use[order] or 0
    return row.alert.severity.rank + 1 if row.alert else -1 if row.ended_at else 0
