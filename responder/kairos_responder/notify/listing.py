"""Alerts as the API, the pages and `kairos alerts` show them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from kairos_core.alerts import Severity
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.notify.attention import SEVERITIES, WITH_ATTENTION
from kairos_responder.notify.mutes import MAX_MATCHED, active_mutes, muted_until
from kairos_responder.notify.wording import notes_of, page_of, state_of, title_of

Which = Literal["firing", "resources", "ended", "all"]

_SELECTIONS: Mapping[Which, str] = {
    "firing": "ended_at IS NULL ORDER BY rank DESC, id DESC",
    # The firing alerts about a session's or the machine's resources.
    "resources": "ended_at IS NULL AND resource IS NOT NULL ORDER BY +rank DESC, id DESC",
    "ended": "ended_at IS NOT NULL ORDER BY ended_at DESC, id DESC",
    "all": "1 ORDER BY id DESC",
}


@dataclass(frozen=True)
class ListedAlert:
    id: int
    name: str
    title: str
    severity: Severity
    # firing; resolved; or lapsed, when its sender fell silent, which is no recovery.
    state: str
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    notes: list[str]
    starts_at: float
    ended_at: float | None
    page: str
    url: str
    acknowledged: bool
    muted_until: float | None
    told_at: float | None
    # Why the human was, or was not, told.
    decision: str


def list_alerts(
    context: Context, which: Which = "firing", limit: int = 200, offset: int = 0
) -> list[ListedAlert]:
    """Those that fire come most urgent first; the others, latest first."""
    rows = context.database.query(
        f"{WITH_ATTENTION} WHERE {_SELECTIONS[which]} LIMIT ? OFFSET ?", (limit, offset)
    )
    queued = context.database.query(
        "SELECT episode FROM outbox WHERE episode IN (SELECT value FROM json_each(?))",
        (str([row["id"] for row in rows]),),
    )
    undelivered = {row["episode"] for row in queued}
    mutes, host = active_mutes(context.database, context.clock.now()), context.settings().host
    listed = []
    for row in rows:
        episode = Episode.from_row(row)
        alert = episode.alert
        listed.append(
            ListedAlert(
                id=episode.id,
                name=alert.name,
                title=title_of(alert, host),
                severity=episode.severity,
                state=state_of(episode),
                labels=alert.labels,
                annotations=alert.annotations,
                notes=notes_of(episode),
                starts_at=alert.starts_at,
                ended_at=episode.ended_at,
                page=page_of(alert),
                url=alert.url,
                acknowledged=row["acknowledged_rank"] is not None,
                muted_until=muted_until(mutes, alert),
                told_at=row["told_at"],
                decision=(row["reason"] or "")
                + "; not delivered yet" * (episode.id in undelivered),
            )
        )
    return listed


def unheeded_counts(context: Context) -> dict[Severity, int]:
    """The firing alerts that are neither acknowledged nor muted."""
    database = context.database
    mutes = active_mutes(database, context.clock.now())
    counts = dict.fromkeys(Severity, 0)
    if any(mute.covers_everything for mute in mutes):
        return counts
    rows = f"{WITH_ATTENTION} WHERE ended_at IS NULL AND NOT coalesce(acknowledged_rank >= rank, 0)"
    for rank, count in database.query(f"SELECT rank, count(*) FROM ({rows}) GROUP BY rank"):
        counts[SEVERITIES[rank]] = count
    for row in database.query(f"{rows} ORDER BY rank DESC LIMIT {MAX_MATCHED}") if mutes else ():
        episode = Episode.from_row(row)
        counts[episode.severity] -= muted_until(mutes, episode.alert) is not None
    return counts
