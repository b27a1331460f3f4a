"""Notices: what a feature has to say that is not an alert."""

import logging

from kairos_core.alerts import Severity
from kairos_core.errors import BadInputError, NotFoundError
from kairos_core.settings.channels import Channel, Channels, channels_in_force, imessage_recipient
from kairos_core.text import printable, suggestion
from kairos_core.units import DAY
from kairos_responder.context import Context
from kairos_responder.notices import Notice
from kairos_responder.notify.attention import SEVERITIES
from kairos_responder.notify.messages import MAX_TITLE, Message, plain_lines
from kairos_responder.notify.mutes import active_mutes
from kairos_responder.notify.outbox import REQUESTED, Destination, Kind, queue_message

log = logging.getLogger(__name__)

KEEP_KEYS_FOR = 30 * DAY


def store_notice(context: Context, notice: Notice) -> None:
    now, rank = context.clock.now(), notice.severity.rank
    title, body = printable(notice.title, MAX_TITLE), plain_lines(notice.body)
    message = Message(title, body, notice.severity, notice.page, rank < Severity.HIGH.rank)
    destinations = _destinations(notice, channels_in_force(context.settings().channels))
    with context.database.transaction() as connection:
        connection.execute("DELETE FROM notices WHERE at < ?", (now - KEEP_KEYS_FOR,))
        waits, reason = _held(context, notice)
        stored = connection.execute(
            "INSERT OR IGNORE INTO notices VALUES (?, ?, ?, ?, ?, ?, ?)",
            (notice.key, now, title, body if waits else "", rank, notice.page, waits),
        )
        if not stored.rowcount:
            return
        for destination in () if reason else destinations:
            urgency = REQUESTED if notice.at_once else rank
            queue_message(connection, destination, Kind.NOTICE, message, urgency, now)
    told = f"told on {', '.join(to.channel for to in destinations) or 'no channel'}"
    log.info("notice, %s, %r: %s", notice.severity, title, reason or told)


def release_notices(context: Context) -> None:
    """Sends what waits for the summary only because of quiet hours that no longer apply."""
    with context.database.transaction() as connection:
        for row in context.database.query("SELECT rowid, * FROM notices WHERE waiting"):
            severity = SEVERITIES[row["rank"]]
            notice = Notice(row["title"], row["body"], severity, row["key"], page=row["page"])
            if _held(context, notice) == (False, ""):
                connection.execute("DELETE FROM notices WHERE rowid = ?", (row["rowid"],))
                store_notice(context, notice)


def find_channel(channels: Channels, name: str) -> Channel:
    if name not in channels:
        mend = suggestion(name, channels)
        raise NotFoundError(f"no channel is called {printable(name, 60)!r}; {mend}")
    return channels[name]


def _held(context: Context, notice: Notice) -> tuple[bool, str]:
    """Whether it waits for the summary, and why it does not go now, if it does not."""
    now, settings = context.clock.now(), context.settings()
    # It reports a change of the settings, which must not be able to silence its own report.
    if notice.channels is not None:
        return False, ""
    if not settings.notifications.enabled:
        return False, "notifications are off on this host"
    # The summary would not reach these, so they wait out quiet hours in the outbox.
    if notice.channel or notice.to:
        return False, ""
    if notice.severity is Severity.LOW:
        return False, "low, so only logged"
    if any(mute.covers_everything for mute in active_mutes(context.database, now)):
        return True, "muted"
    if notice.severity is Severity.MEDIUM or settings.quiet_hours.holds(notice.severity, now):
        return True, "waits for the summary"
    return False, ""


def _destinations(notice: Notice, present: Channels) -> list[Destination]:
    channels = present if notice.channels is None else channels_in_force(notice.channels)
    if notice.to:
        name = notice.channel or "imessage"
        if name != "imessage" and find_channel(channels, name).kind != "imessage":
            raise BadInputError(f"`to` needs an iMessage channel, and {printable(name)!r} is not")
        try:
            chosen = {name: Channel(imessage=imessage_recipient(notice.to))}
        except ValueError as error:
            raise BadInputError(f"to: {error}") from None
    elif notice.channel:
        chosen = {notice.channel: find_channel(channels, notice.channel)}
    else:
        chosen = {n: c for n, c in channels.items() if notice.severity in c.severities}
    return [
        Destination(name)
        if notice.channels is None and present.get(name) == channel
        else Destination.exactly(name, channel)
        for name, channel in chosen.items()
    ]
