"""Messages that are decided on and have yet to go. A row is deleted only after it went."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

from kairos_core.alerts import Severity
from kairos_core.database import Database
from kairos_core.settings.channels import Channel, Channels
from kairos_core.text import printable
from kairos_responder.episodes import Episodes
from kairos_responder.notify.attention import SEVERITIES
from kairos_responder.notify.messages import Message
from kairos_responder.notify.wording import describe

# Above critical: nothing holds it, as when the human asked for it just now.
REQUESTED = len(Severity)
MAX_IN_MESSAGE = 5000
# More than any channel has room for. The rest of a storm is only named and counted.
MAX_WORDED = 100


class Kind(StrEnum):
    ALERT = "alert"
    REMINDER = "reminder"
    NOTICE = "notice"
    SUMMARY = "summary"


@dataclass(frozen=True)
class Destination:
    channel: str
    # JSON for a channel other than the one in the settings, which is ''.
    definition: str = ""

    @classmethod
    def exactly(cls, name: str, channel: Channel) -> "Destination":
        return cls(name, json.dumps(channel.revealed()))


@dataclass(frozen=True)
class Batch:
    ids: list[int]
    messages: Sequence[Message]
    # The names of the alerts past `MAX_WORDED`.
    more: Sequence[str]
    critical: int


def queue_episode(
    connection: sqlite3.Connection,
    channels: Iterable[str],
    kind: Kind,
    episode: int,
    rank: int,
    now: float,
) -> None:
    for channel in channels:
        connection.execute(
            "INSERT INTO outbox (channel, kind, rank, queued_at, episode) VALUES (?, ?, ?, ?, ?)",
            (channel, kind.value, rank, now, episode),
        )


def queue_message(
    connection: sqlite3.Connection,
    to: Destination,
    kind: Kind,
    message: Message,
    rank: int,
    now: float,
) -> None:
    connection.execute(
        "INSERT INTO outbox (channel, definition, kind, rank, queued_at, message)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (to.channel, to.definition, kind, rank, now, json.dumps(asdict(message))),
    )


class Outbox:
    def __init__(self, database: Database, episodes: Episodes) -> None:
        self._database = database
        self._episodes = episodes

    def oldest(self) -> dict[Destination, dict[int, float]]:
        """When the oldest row of each rank was queued. As quick for a long queue as for a short."""
        found: dict[Destination, dict[int, float]] = {}
        for channel, definition, rank, queued_at in self._heads():
            found.setdefault(Destination(channel, definition), {})[rank] = queued_at
        return found

    def lengths(self) -> dict[str, int]:
        rows = self._database.query("SELECT channel, count(*) FROM outbox GROUP BY channel")
        return {row[0]: row[1] for row in rows}

    def take(self, to: Destination, ranks: Iterable[int], host: str) -> Batch:
        """What goes into the next message. A summary goes alone."""
        rows: list[sqlite3.Row] = []
        for rank in sorted(ranks, reverse=True):
            rows += self._database.query(
                "SELECT outbox.id, kind, outbox.rank, message, outbox.episode, ending,"
                " json_extract(labels, '$.alertname') AS name FROM outbox"
                " LEFT JOIN attention USING (episode)"
                " LEFT JOIN episodes ON episodes.id = outbox.episode WHERE channel = ?"
                " AND definition = ? AND outbox.rank = ? ORDER BY outbox.id LIMIT ?",
                (to.channel, to.definition, rank, MAX_IN_MESSAGE - len(rows)),
            )
        alone = rows and rows[0]["kind"] == Kind.SUMMARY
        rows = rows[:1] if alone else [row for row in rows if row["kind"] != Kind.SUMMARY]
        # An episode that began and ended while its channel was down is one line, not two.
        once = {row["episode"]: row for row in reversed(rows) if row["episode"]}
        alerts = sorted(once.values(), key=lambda r: (bool(r["ending"]), -r["rank"], r["id"]))
        worded = [row for row in rows if row["message"]] + alerts[:MAX_WORDED]
        return Batch(
            ids=[row["id"] for row in rows],
            messages=[message for row in worded if (message := self._message(row, host))],
            more=[printable(row["name"] or "Alert", 256) for row in alerts[MAX_WORDED:]],
            critical=sum(row["rank"] == Severity.CRITICAL.rank for row in rows),
        )

    def remove(self, batch: Batch) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "DELETE FROM outbox WHERE id IN (SELECT value FROM json_each(?))", (str(batch.ids),)
            )

    def drop_older(self, to: Destination, moment: float) -> int:
        with self._database.transaction() as connection:
            return connection.execute(
                "DELETE FROM outbox WHERE channel = ? AND definition = ? AND queued_at < ?",
                (to.channel, to.definition, moment),
            ).rowcount

    def readdress(self, gone: str, heirs: Channels) -> None:
        """Hands what a removed channel never got to the others, unless they have had it."""
        with self._database.transaction() as connection:
            for heir, channel in heirs.items():
                # Glances were for the desktop only.
                ranks = str([s.rank for s in channel.severities if s.rank >= Severity.HIGH.rank])
                connection.execute(
                    "INSERT INTO outbox (channel, kind, rank, queued_at, episode, message)"
                    " SELECT ?2, kind, rank, queued_at, outbox.episode, message FROM outbox"
                    " LEFT JOIN attention USING (episode) WHERE channel = ?1 AND definition = ''"
                    " AND rank IN (SELECT value FROM json_each(?3))"
                    " AND ?2 NOT IN (SELECT value FROM json_each(told_on)) ORDER BY id",
                    (gone, heir, ranks),
                )
                connection.execute(
                    "UPDATE attention SET told_on = json_insert(told_on, '$[#]', ?1)"
                    " WHERE episode IN (SELECT episode FROM outbox WHERE channel = ?1)"
                    " AND ?1 NOT IN (SELECT value FROM json_each(told_on))",
                    (heir,),
                )
            connection.execute("DELETE FROM outbox WHERE channel = ? AND definition = ''", (gone,))

    def _heads(self) -> Iterator[sqlite3.Row]:
        start = ("", "", 0)
        while rows := self._database.query(
            "SELECT channel, definition, rank, queued_at FROM outbox"
            " WHERE (channel, definition, rank) >= (?, ?, ?)"
            " ORDER BY channel, definition, rank, id LIMIT 1",
            start,
        ):
            yield (head := rows[0])
            start = (head["channel"], head["definition"], head["rank"] + 1)

    def _message(self, row: sqlite3.Row, host: str) -> Message | None:
        if row["message"]:
            fields = json.loads(row["message"])
            return Message(**fields | {"severity": Severity(fields["severity"])})
        if (episode := self._episodes.get(row["episode"])) is None:
            return None
        # An end that is not yet decided on will get word of its own, and must not be told twice.
        if row["ending"] is None:
            episode = replace(episode, ended_at=None)
        return describe(episode, SEVERITIES[row["rank"]], host, again=row["kind"] == Kind.REMINDER)
