"""When the summary goes out, and to whom."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from kairos_core.alerts import Severity
from kairos_core.settings.channels import channels_in_force
from kairos_core.text import printable
from kairos_responder.context import Context
from kairos_responder.notify.channels import transport_for
from kairos_responder.notify.outbox import REQUESTED, Destination, Kind, queue_message
from kairos_responder.notify.summary import Summary, mark_summarised, pending_summary

log = logging.getLogger(__name__)

Patterns = Callable[[], Sequence[str]]


class Mornings:
    def __init__(self, context: Context, patterns: Patterns) -> None:
        self._context = context
        self._patterns = patterns

    def is_due(self) -> bool:
        """True from the end of quiet hours until `greet`, however long Kairos slept or was down."""
        now, quiet_hours = self._context.clock.now(), self._context.settings().quiet_hours
        [(checked_at,)] = self._context.database.query(
            "SELECT summary_checked_at FROM notify_progress"
        )
        # The first start; or the clock was far ahead once, which must not end summaries for good.
        if checked_at is None or checked_at > quiet_hours.next_end(now):
            self._check_off(now)
            return False
        return bool(quiet_hours.last_end(now) > checked_at) and not quiet_hours.is_quiet(now)

    def greet(self) -> None:
        context, now, patterns = self._context, self._context.clock.now(), self.patterns()
        quiet_hours = context.settings().quiet_hours
        day = datetime.fromtimestamp(now, quiet_hours.zone).date().isoformat()
        with context.database.transaction() as connection:
            self._check_off(now)
            [(last_day,)] = context.database.query("SELECT summary_day FROM notify_progress")
            summary = replace(pending_summary(context), patterns=patterns)
            if last_day == day:
                log.info("no summary: today's has gone out")
            elif not summary.has_news or not context.settings().notifications.enabled:
                log.info("no summary: there is nothing to say")
            elif self.queue(summary, Severity.HIGH.rank):
                connection.execute("UPDATE notify_progress SET summary_day = ?", (day,))

    def patterns(self) -> list[str]:
        try:
            return [printable(pattern, 400) for pattern in self._patterns()]
        except Exception:
            log.exception("the summary goes without its patterns")
            return []

    def queue(self, summary: Summary, rank: int) -> list[str]:
        """Each channel gets the part with the severities that it takes. Returns their names."""
        context, got = self._context, {}
        with context.database.transaction() as connection:
            for name, channel in channels_in_force(context.settings().channels).items():
                part = summary.for_severities(channel.severities)
                only_for_emergencies = {Severity.HIGH, Severity.MEDIUM}.isdisjoint(
                    channel.severities
                )
                if only_for_emergencies or not (part.has_news or rank == REQUESTED):
                    continue
                message, now = part.message(transport_for(channel).max_bytes), context.clock.now()
                queue_message(connection, Destination(name), Kind.SUMMARY, message, rank, now)
                got[name] = part
            if got:
                mark_summarised(context, summary, got)
        log.info("the summary goes to %s", ", ".join(got) or "no channel")
        return list(got)

    def _check_off(self, now: float) -> None:
        with self._context.database.transaction() as connection:
            connection.execute("UPDATE notify_progress SET summary_checked_at = ?", (now,))
