"""Acting on the policy. A decision, its messages and the cursor commit together."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from kairos_core.alerts import Severity
from kairos_core.settings.channels import channels_in_force
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.notify.attention import SEVERITIES, WITH_ATTENTION, Attention
from kairos_responder.notify.mutes import active_mutes, muted_until
from kairos_responder.notify.outbox import Kind, queue_episode
from kairos_responder.notify.policy import FLAPS_TOLD, Action, Case, decide
from kairos_responder.notify.wording import state_of

log = logging.getLogger(__name__)

# Small, so that intake never waits long for the database.
BATCH = 500
# Past this many with one outcome, they share a line in the log.
LOGGED_SINGLY = 20

Holds = Mapping[str, Callable[[Episode], float]]


class Decisions:
    """One pass, at one moment."""

    def __init__(self, context: Context, holds: Holds, quiet_until: float | None) -> None:
        self._database = context.database
        self._holds = holds
        self._quiet_until = quiet_until
        self._now = context.clock.now()
        self._settings = context.settings()
        self._channels = channels_in_force(self._settings.channels)
        self._made: defaultdict[str, list[Episode]] = defaultdict(list)

    def make(self) -> bool:
        """Decides on a batch of the episodes that changed or are due. True if there may be more."""
        with self._database.transaction() as connection:
            self._mutes = active_mutes(self._database, self._now)
            changed = self._database.query(
                f"{WITH_ATTENTION} WHERE revision > (SELECT revision FROM notify_progress)"
                f" ORDER BY revision LIMIT {BATCH}"
            )
            for row in changed:
                self._decide(connection, row)
            if changed:
                last = changed[-1]["revision"]
                connection.execute("UPDATE notify_progress SET revision = ?", (last,))
            due = self._database.query(
                f"{WITH_ATTENTION} WHERE due_at <= ? LIMIT {BATCH}", (self._now,)
            )
            for row in due:
                self._decide(connection, row)
        self._log()
        return BATCH in (len(changed), len(due))

    def _decide(self, connection: sqlite3.Connection, row: sqlite3.Row) -> None:
        episode, before = Episode.from_row(row), Attention.from_row(row)
        case = self._case(episode, before, row)
        if episode.ended_at is None:
            after = self._firing(connection, case)
        else:
            after = replace(self._ended(connection, case), due_at=None)
        if after != before:
            after.save(connection, episode.id)
        if after.reason != before.reason or after.told_at != before.told_at:
            self._made[after.reason].append(episode)

    def _case(self, episode: Episode, attention: Attention, row: sqlite3.Row) -> Case:
        new = attention.told_at is None
        told_before = self._told_before(row) if new and row["came_back"] else []
        holds = {
            author: episode.received_at + seconds(episode)
            for author, seconds in self._holds.items()
            if new and episode.severity is not Severity.CRITICAL and author not in episode.notes
        }
        return Case(
            episode=episode,
            attention=attention,
            settings=self._settings,
            now=self._now,
            quiet_until=self._quiet_until,
            muted_until=muted_until(self._mutes, episode.alert) if self._mutes else None,
            holds=holds,
            told_before=told_before,
        )

    def _told_before(self, row: sqlite3.Row) -> list[float]:
        earlier = self._database.query(
            "SELECT told_at FROM episodes JOIN attention ON episode = id WHERE key = ?"
            f" AND told_rank >= ? ORDER BY id DESC LIMIT {FLAPS_TOLD}",
            (row["key"], row["rank"]),
        )
        return [told_at for (told_at,) in earlier]

    def _firing(self, connection: sqlite3.Connection, case: Case) -> Attention:
        verdict, before, severity = decide(case), case.attention, case.episode.severity
        action, reason = verdict.action, verdict.reason
        waiting = before.waiting if action is Action.WAIT else action is not Action.DROP
        if action not in (Action.TELL, Action.GLANCE):
            return replace(before, reason=reason, due_at=verdict.due_at, waiting=waiting)
        channels = [
            name
            for name, channel in self._channels.items()
            if severity in channel.severities and (channel.desktop or action is Action.TELL)
        ]
        if not channels:
            reason = reason if action is Action.GLANCE else f"no channel takes {severity} alerts"
            return replace(before, reason=reason, due_at=None, waiting=True)
        kind = Kind.REMINDER if case.is_repeat else Kind.ALERT
        queue_episode(connection, channels, kind, case.episode.id, severity.rank, self._now)
        return Attention(
            reason=f"{reason if action is Action.TELL else 'shown'} on {', '.join(channels)}",
            due_at=verdict.due_at,
            waiting=action is Action.GLANCE,
            told_at=self._now,
            told_rank=max(severity.rank, before.told_rank),
            told_on=tuple(dict.fromkeys([*before.told_on, *channels])),
        )

    def _ended(self, connection: sqlite3.Connection, case: Case) -> Attention:
        before, episode, state = case.attention, case.episode, state_of(case.episode)
        if before.ending in (state, "resolved"):
            return before
        before = replace(before, ending=state)
        if not before.reason and episode.seen_firing and decide(case).action is Action.TELL:
            # It came and went between two passes, which must not decide whether it is heard of.
            return replace(self._firing(connection, case), ending=state)
        severity = SEVERITIES[max(before.told_rank, episode.severity.rank)]
        if severity is Severity.LOW or not self._settings.notifications.enabled:
            return replace(before, reason=f"{state}; only logged", waiting=False)
        channels = [name for name in before.told_on if name in self._channels]
        if not channels or case.muted_until or case.is_quiet_for(severity):
            return replace(before, reason=f"{state}; waits for the summary", waiting=True)
        queue_episode(connection, channels, Kind.ALERT, episode.id, severity.rank, self._now)
        return replace(
            before,
            reason=f"{state}; told on {', '.join(channels)}",
            waiting=before.waiting and severity is Severity.MEDIUM,
        )

    def _log(self) -> None:
        for reason, episodes in self._made.items():
            for episode in episodes[:LOGGED_SINGLY]:
                lowered = f" ({episode.level_reason})" if episode.level else ""
                title, severity = episode.alert.title[:200], episode.severity
                log.info("alert %d, %s%s, %r: %s", episode.id, severity, lowered, title, reason)
            if rest := episodes[LOGGED_SINGLY:]:
                log.info("alerts %s: %s", _ranges([episode.id for episode in rest]), reason)


def reconsider(context: Context, where: str = "1") -> None:
    """Has firing episodes decided on again, when what held them may have changed."""
    with context.database.transaction() as connection:
        connection.execute(
            f"UPDATE attention SET due_at = 0 WHERE ({where})"
            " AND episode IN (SELECT id FROM episodes WHERE ended_at IS NULL)"
        )


def _ranges(ids: Sequence[int]) -> str:
    present = set(ids)
    starts = sorted(i for i in present if i - 1 not in present)
    ends = sorted(i for i in present if i + 1 not in present)
    return ", ".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(starts, ends, strict=True))
