"""The feature that tells the human."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from kairos_core.alerts import Severity
from kairos_core.errors import RefusedError
from kairos_core.features import Check, Feature
from kairos_core.loops import Loop
from kairos_core.settings.channels import channels_in_force
from kairos_core.settings.model import Settings
from kairos_core.units import DAY, MINUTE
from kairos_responder.context import Context
from kairos_responder.episodes import Episode
from kairos_responder.notices import Notice
from kairos_responder.notify.decisions import Decisions, reconsider
from kairos_responder.notify.delivery import Delivery
from kairos_responder.notify.health import (
    Trial,
    channel_checks,
    try_channels,
    warn_of_dead_channels,
)
from kairos_responder.notify.mornings import Mornings, Patterns
from kairos_responder.notify.outbox import REQUESTED
from kairos_responder.notify.summary import Summary, pending_summary
from kairos_responder.notify.telling import release_notices, store_notice

# A memory jump arrives as an alert, and is lowered at once if that session was already asked.
ASK_DESK_SECONDS = 2
CLOSE_SECONDS = 3
MAX_CATCH_UP_PASSES = 1000


class Notifier(Feature):
    def __init__(self, context: Context, patterns: Patterns = list) -> None:
        self.context = context
        self.delivery = Delivery(context)
        self._mornings = Mornings(context, patterns)
        self._loop = Loop("notify", self.tick)
        self.loops = (self._loop, self.delivery.loop)
        self._holds: dict[str, Callable[[Episode], float]] = {"the ask desk": _memory_jump_hold}
        self._settings: Settings | None = None
        context.episodes.subscribe(self._loop.wake)

    def wake(self) -> None:
        for loop in self.loops:
            loop.wake()

    def hold_for(self, author: str, seconds: Callable[[Episode], float]) -> None:
        """A new alert below critical waits this long, or until `author` has put a note on it."""
        self._holds[author] = seconds

    def tell(self, notice: Notice) -> None:
        store_notice(self.context, notice)
        self.delivery.loop.wake()

    def tick(self) -> float:
        self._follow_settings()
        self._report_storage()
        if self._mornings.is_due():
            self._catch_up()
            self._mornings.greet()
            # What a summary did not take, as when today's had gone out, is now told by itself.
            reconsider(self.context, "waiting")
        if self._decide():
            return 0
        now, quiet_hours = self.context.clock.now(), self.context.settings().quiet_hours
        [(due_at,)] = self.context.database.query(
            "SELECT min(due_at) FROM attention WHERE due_at IS NOT NULL"
        )
        # Never long: a pause stands still in sleep, and the summary is owed on waking.
        return min(
            MINUTE, quiet_hours.next_end(now) - now, MINUTE if due_at is None else due_at - now
        )

    def deliver_due(self) -> None:
        """One attempt at whatever is queued, for a process that runs no loops."""
        self.delivery.tick(gather=False)
        self.delivery.join()

    def summary(self) -> Summary:
        self._catch_up()
        return replace(pending_summary(self.context), patterns=self._mornings.patterns())

    def send_summary(self) -> tuple[Summary, list[str]]:
        """Queues it now, whatever the hour. Also returns the channels that it goes to."""
        if not self.context.settings().notifications.enabled:
            raise RefusedError("this host tells no one; turn `notifications.enabled` on")
        self._catch_up()
        patterns = self._mornings.patterns()
        with self.context.database.transaction():
            summary = replace(pending_summary(self.context), patterns=patterns)
            anything = summary.has_news or summary.cleared
            channels = self._mornings.queue(summary, REQUESTED) if anything else []
        self.wake()
        return summary, channels

    def undelivered(self, patience: float) -> list[str]:
        """The channels that have yet to get a requested summary after this many seconds."""
        deadline = time.monotonic() + patience
        while True:
            queued = self.delivery.outbox.oldest()
            late = [to.channel for to, ranks in queued.items() if REQUESTED in ranks]
            if not late or time.monotonic() >= deadline:
                return late
            time.sleep(0.05)

    def test(self, name: str | None = None) -> list[Trial]:
        if self.context.observe:
            raise RefusedError("Kairos is only observing; start it without --observe to send")
        return try_channels(self.context.home, self.context.settings(), name)

    def checks(self) -> Iterable[Check]:
        settings = self.context.settings()
        channels = channels_in_force(settings.channels).items()
        return channel_checks(settings, {n: self.delivery.error_of(n, c) for n, c in channels})

    def collect(self) -> Iterator[Metric]:
        attempts = CounterMetricFamily(
            "kairos_notifications",
            "Messages to the human: sent, failed (and retried), or dropped undelivered.",
            labels=["channel", "outcome"],
        )
        queued = GaugeMetricFamily(
            "kairos_notifications_queued", "What waits to go out on a channel.", labels=["channel"]
        )
        lengths = self.delivery.outbox.lengths()
        for name in channels_in_force(self.context.settings().channels):
            queued.add_metric([name], lengths.get(name, 0))
            for outcome in ("sent", "failed", "dropped"):
                attempts.add_metric([name, outcome], self.delivery.counts[name, outcome])
        yield from (attempts, queued)

    def close(self) -> None:
        # A send that is cut off would be repeated at the next start.
        self.delivery.join(CLOSE_SECONDS)

    def _catch_up(self) -> None:
        """Bounded, so that a storm that never lets up cannot hold the summary back for ever."""
        for _ in range(MAX_CATCH_UP_PASSES):
            if not self._decide():
                return

    def _decide(self) -> bool:
        now, quiet_hours = self.context.clock.now(), self.context.settings().quiet_hours
        # The night lasts until the summary has gone, so that what came in a sleep joins it.
        night = quiet_hours.is_quiet(now) or self._mornings.is_due()
        quiet_until = quiet_hours.next_end(now) if night else None
        more = Decisions(self.context, self._holds, quiet_until).make()
        self.delivery.loop.wake()
        return more

    def _follow_settings(self) -> None:
        before, self._settings = self._settings, (settings := self.context.settings())
        if before is settings:
            return
        reconsider(self.context)
        # In the morning they are the summary's, as after a restart.
        if not self._mornings.is_due():
            release_notices(self.context)
        if before is None or before.channels != settings.channels:
            # Looking at an Apprise URL takes a child process, which no alert should wait for.
            threading.Thread(target=warn_of_dead_channels, args=[settings], daemon=True).start()

    def _report_storage(self) -> None:
        database = self.context.database
        if database.failure:
            title = "Kairos cannot write to its disk"
            body = (
                "It carries on from memory, but a restart would lose what is new. Free some space."
            )
            day = self.context.clock.now() // DAY
            self.tell(Notice(title, body, Severity.HIGH, f"degraded {day}", page="/hardware"))
        if kept := database.set_aside:
            title = "Kairos's database was damaged"
            body = f"It has begun a new one, without the old mutes and asks. The old is {kept}."
            self.tell(Notice(title, body, Severity.HIGH, f"damaged {kept.name}"))


def _memory_jump_hold(episode: Episode) -> float:
    alert = episode.alert
    return ASK_DESK_SECONDS if alert.is_own and alert.labels.get("rule") == "memory_jump" else 0
