"""The one message for all that could wait: what needs the human, what cleared, and patterns."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from kairos_core.alerts import Severity
from kairos_core.text import printable
from kairos_core.units import count_of
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.notify.attention import SEVERITIES, WITH_ATTENTION, Attention
from kairos_responder.notify.messages import Message, bullets, cut
from kairos_responder.notify.mutes import active_mutes, muted_until
from kairos_responder.notify.wording import notes_of, page_of, state_of, title_of

MAX_LINES = 5000
MAX_PATTERNS = 3

# An alert stays in every summary for as long as it fires. A glance is in one.
_OPEN = (
    "ended_at IS NULL AND episode IS NOT NULL"
    " AND (waiting OR rank >= 2 AND acknowledged_rank IS NULL)"
)
_ENDED = "waiting AND ended_at IS NOT NULL"


@dataclass(frozen=True)
class Line:
    # The alert's name; empty for a notice.
    name: str
    title: str
    severity: Severity
    page: str
    state: str = "firing"
    note: str = ""
    muted: bool = False
    episode: int | None = None


@dataclass(frozen=True)
class Summary:
    needs_you: Sequence[Line]
    # Resolved, or lapsed.
    cleared: Sequence[Line]
    # These include what a storm leaves no room to list.
    needs_you_count: int
    cleared_count: int
    # Firing, but left out for as long as they are muted.
    muted_count: int
    patterns: Sequence[str] = ()

    @property
    def has_news(self) -> bool:
        return bool(self.needs_you or self.patterns) or any(not c.muted for c in self.cleared)

    def for_severities(self, taken: Collection[Severity]) -> "Summary":
        needs_you = [line for line in self.needs_you if line.severity in taken]
        cleared = [line for line in self.cleared if line.severity in taken]
        return replace(
            self,
            needs_you=needs_you,
            cleared=cleared,
            needs_you_count=self.needs_you_count - len(self.needs_you) + len(needs_you),
            cleared_count=self.cleared_count - len(self.cleared) + len(cleared),
        )

    def message(self, limit: int) -> Message:
        """With a body of at most `limit` bytes, of which the closing lines are sure of a share."""
        closing = [
            _one_line(lead, [c for c in self.cleared if c.state == state], limit // 6)
            for state, lead in (
                ("resolved", "Cleared"),
                ("lapsed", "Ended with no sign of recovery"),
            )
        ]
        closing += [f"Muted and still firing: {self.muted_count:,}."] * bool(self.muted_count)
        closing += [cut(pattern, limit // 6) for pattern in self.patterns[:MAX_PATTERNS]]
        end = "\n".join(filter(None, closing))
        items = [_item(line) for line in self.needs_you]
        unlisted = self.needs_you_count - len(items)
        start = "\n".join(bullets(items, limit - len(end.encode()) - 2, unlisted))
        loud = any(line.severity.rank >= Severity.HIGH.rank for line in self.needs_you)
        return Message(
            title=f"Kairos summary: {self._headline}",
            body=cut(f"{start}\n\n{end}".strip(), limit) or "Nothing to report.",
            severity=Severity.HIGH if loud else Severity.MEDIUM,
            alerts=[line.name for line in (*self.needs_you, *self.cleared) if line.name],
        )

    @property
    def _headline(self) -> str:
        count = self.needs_you_count
        needs = (
            f"{count:,} {'needs' if count == 1 else 'need'} you" if count else "nothing needs you"
        )
        return needs + f", {self.cleared_count:,} ended" * bool(self.cleared_count)


def pending_summary(context: Context, limit: int = MAX_LINES) -> Summary:
    """What the summary would say now, but for its patterns."""
    database, host = context.database, context.settings().host
    mutes = active_mutes(database, context.clock.now())

    def lines(where: str) -> tuple[list[Line], int]:
        rows = database.query(
            f"{WITH_ATTENTION} WHERE {where} ORDER BY rank DESC, id LIMIT {limit}"
        )
        [(count,)] = database.query(f"SELECT count(*) FROM ({WITH_ATTENTION} WHERE {where})")
        return [line(row) for row in rows], count - len(rows)

    def line(row: sqlite3.Row) -> Line:
        episode = Episode.from_row(row)
        alert, rank = episode.alert, row["rank"]
        return Line(
            name=printable(alert.name, 256),
            title=title_of(alert, host),
            severity=SEVERITIES[max(rank, row["told_rank"]) if alert.resolved else rank],
            page=page_of(alert),
            state=state_of(episode),
            note=" ".join(notes_of(episode)),
            muted=muted_until(mutes, alert) is not None,
            episode=episode.id,
        )

    firing, more_firing = lines(_OPEN)
    cleared, more_cleared = lines(_ENDED)
    heard = [line for line in firing if not line.muted]
    notices = [
        Line(
            "", row["title"], SEVERITIES[row["rank"]], row["page"], note=printable(row["body"], 400)
        )
        for row in database.query(f"SELECT * FROM notices WHERE waiting ORDER BY at LIMIT {limit}")
    ]
    needs_you = sorted(heard + notices, key=lambda line: -line.severity.rank)
    muted = len(firing) - len(heard)
    return Summary(
        needs_you, cleared, len(needs_you) + more_firing, len(cleared) + more_cleared, muted
    )


def mark_summarised(context: Context, summary: Summary, got: dict[str, Summary]) -> None:
    """The summary counts as telling, so what it held is not then sent one by one."""
    now = context.clock.now()
    told_on: dict[int | None, list[str]] = {line.episode: [] for line in summary.needs_you}
    for channel, part in got.items():
        # A glance's end is for the next summary. An alert's is owed at once.
        for line in part.needs_you:
            told_on[line.episode] += [channel] * (line.severity is not Severity.MEDIUM)
    with context.database.transaction() as connection:
        for row in connection.execute(
            f"{WITH_ATTENTION} WHERE id IN (SELECT value FROM json_each(?))",
            (str([episode for episode in told_on if episode]),),
        ).fetchall():
            before = Attention.from_row(row)
            channels = tuple(dict.fromkeys([*before.told_on, *told_on[row["id"]]]))
            replace(before, told_on=channels).save(connection, row["id"])
        connection.execute(
            "UPDATE attention SET waiting = 0, reason = 'in the summary', due_at = 0, told_at = ?,"
            " told_rank = max(told_rank, (SELECT rank FROM episodes WHERE id = episode))"
            f" WHERE episode IN (SELECT id FROM ({WITH_ATTENTION} WHERE {_OPEN}))"
            " AND reason != 'muted'",
            (now,),
        )
        connection.execute(
            "UPDATE attention SET waiting = 0, reason = ending || '; in the summary'"
            f" WHERE episode IN (SELECT id FROM ({WITH_ATTENTION} WHERE {_ENDED}))"
        )
        connection.execute("UPDATE notices SET waiting = 0 WHERE waiting")


def _item(line: Line) -> str:
    lead = {Severity.CRITICAL: "Critical: ", Severity.HIGH: "Alert: "}.get(line.severity, "")
    return printable(lead + line.title + (f" ({line.note})" if line.note else ""), 500)


def _one_line(lead: str, lines: Sequence[Line], limit: int) -> str:
    if not lines:
        return ""
    times = Counter(line.title for line in lines)
    names = (f"{title} ({count_of(n, 'time')})" if n > 1 else title for title, n in times.items())
    return cut(f"{lead} ({len(lines):,}): {'; '.join(names)}", limit)
