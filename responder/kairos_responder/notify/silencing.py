"""The human's two ways to hear less: acknowledging an alert, and muting for a time."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from kairos_core.errors import NotFoundError
from kairos_core.text import printable, suggestion
from kairos_core.units import format_duration
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.notify.decisions import reconsider
from kairos_responder.notify.mutes import MAX_MATCHED, Mute, add_mute, end_mute

log = logging.getLogger(__name__)

_NAME = "json_extract(labels, '$.alertname')"


@dataclass(frozen=True)
class NewMute(Mute):
    # How many firing alerts it covers; none may mean a misspelt name.
    firing: int


def acknowledge(context: Context, wanted: Sequence[str] | None) -> list[int]:
    """`wanted` holds ids or names; None is every firing alert. Returns their ids."""
    database = context.database
    with database.transaction() as connection:
        if wanted is None:
            ids = [
                row[0] for row in database.query("SELECT id FROM episodes WHERE ended_at IS NULL")
            ]
        else:
            ids = sorted({episode for one in wanted for episode in _find_firing(context, one)})
        connection.executemany(
            "INSERT INTO attention (episode, acknowledged_rank, reason)"
            " SELECT id, rank, 'acknowledged' FROM episodes WHERE id = ?"
            " ON CONFLICT (episode) DO UPDATE SET"
            " acknowledged_rank = excluded.acknowledged_rank, reason = excluded.reason,"
            " waiting = 0, due_at = NULL",
            [(episode,) for episode in ids],
        )
    log.info("acknowledged the alerts %s", ids[:50])
    return ids


def mute(context: Context, seconds: float, alert: str | None, **names: str | None) -> NewMute:
    """`alert` is an id, for that one alert and its recurrences, or else a name."""
    key = None
    if alert and alert.isdecimal():
        episode = context.episodes.get(min(int(alert), 2**62))
        if episode is None:
            raise NotFoundError(f"no alert has the id {alert}; see `kairos alerts`")
        alert, key = printable(episode.alert.name, 256), episode.alert.key
    made = add_mute(context.database, context.clock.now(), seconds, alert=alert, key=key, **names)
    reconsider(context, "waiting")
    named = {target: name for target, name in (names | {"alert": alert}).items() if name}
    log.info("mute %d, for %s: %s", made.id, format_duration(seconds), named or "everything")
    rows = context.database.query(
        f"SELECT * FROM episodes WHERE ended_at IS NULL LIMIT {MAX_MATCHED}"
    )
    return NewMute(**vars(made), firing=sum(made.covers(Episode.from_row(r).alert) for r in rows))


def unmute(context: Context, mute_id: int) -> None:
    end_mute(context.database, mute_id)
    reconsider(context, "waiting")
    log.info("ended the mute %d", mute_id)


def _find_firing(context: Context, wanted: str) -> list[int]:
    firing = "FROM episodes WHERE ended_at IS NULL"
    match = "id = ?" if wanted.isdecimal() else f"{_NAME} = ? COLLATE NOCASE"
    if rows := context.database.query(f"SELECT id {firing} AND {match}", (wanted,)):
        return [row[0] for row in rows]
    names = context.database.query(f"SELECT DISTINCT {_NAME} {firing} LIMIT 200")
    known = [printable(name, 60) for (name,) in names if name]
    mend = "see `kairos alerts`" if wanted.isdecimal() else suggestion(wanted, known)
    raise NotFoundError(f"no firing alert has the id or name {printable(wanted, 60)!r}; {mend}")
