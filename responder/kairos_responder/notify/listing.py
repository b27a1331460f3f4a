"""Alerts as the API, the pages and `kairos alerts` show them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from kairos_core.alerts import Severity
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.notify.attention import WITH_ATTENTION
from kairos_responder.notify.mutes import active_mutes, muted_until
from kairos_responder.notify.wording import notes_of, page_of, state_of, title_of

Which = Literal["firing", "ended", "all"]

_SELECTIONS: Mapping[Which, str] = {
    "firing": "ended_at IS NULL ORDER BY rank DESC, id DESC",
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
