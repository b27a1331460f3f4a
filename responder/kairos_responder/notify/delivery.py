"""Emptying the outbox. Each send has a thread of its own, so a dead channel delays no other."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Mapping

from kairos_core.alerts import Severity
from kairos_core.loops import Loop
from kairos_core.settings.channels import Channel, channels_in_force
from kairos_core.units import HOUR, MINUTE, count_of
from kairos_responder.context import Context
from kairos_responder.notify.attention import SEVERITIES
from kairos_responder.notify.channels import transport_for
from kairos_responder.notify.channels.transport import PartlySentError, SendError
from kairos_responder.notify.messages import Message, combine
from kairos_responder.notify.outbox import MAX_IN_MESSAGE, REQUESTED, Destination, Outbox
from kairos_responder.notify.pacing import Pace
from kairos_responder.notify.sending import send

log = logging.getLogger(__name__)


class Delivery:
    def __init__(self, context: Context) -> None:
        self.loop = Loop("delivery", self.tick)
        self.outbox = Outbox(context.database, context.episodes)
        # By channel and outcome.
        self.counts: Counter[tuple[str, str]] = Counter()
        self._context = context
        # By the channel's definition too, so that a mended one starts afresh.
        self._paces: defaultdict[tuple[str, Channel], Pace] = defaultdict(Pace)
        self._sending: dict[Destination, threading.Thread] = {}

    def tick(self, *, gather: bool = True) -> float:
        settings = self._context.settings()
        channels, pause = channels_in_force(settings.channels), float(HOUR)
        # Copied first: a send that ends after this has not yet left the rows that are read next.
        busy = set(self._sending.copy())
        for to, oldest in self.outbox.oldest().items():
            if to in busy or not (to.definition or settings.notifications.enabled):
                continue
            if to.definition:
                wait = self._start(to, Channel.model_validate_json(to.definition), oldest, gather)
            elif to.channel in channels:
                wait = self._start(to, channels[to.channel], oldest, gather)
            else:
                self.outbox.readdress(to.channel, channels)
                wait = 0
            # Never long, since the wall clock may jump past the end of quiet hours.
            pause = min(pause, wait, MINUTE)
        return pause

    def join(self, timeout: float | None = None) -> bool:
        """Waits for the sends in flight. False if there were none."""
        threads = list(self._sending.values())
        for thread in threads:
            thread.join(timeout)
        return bool(threads)

    def error_of(self, name: str, channel: Channel) -> SendError | None:
        return self._paces[name, channel].error

    def _start(
        self, to: Destination, channel: Channel, oldest: Mapping[int, float], gather: bool
    ) -> float:
        """Starts a send if one is due. Returns when to look again."""
        settings, clock = self._context.settings(), self._context.clock
        now, quiet_hours = clock.now(), settings.quiet_hours
        # Judged again here, or a channel that came back in the night would wake the human.
        ranks = [r for r in oldest if r == REQUESTED or not quiet_hours.holds(SEVERITIES[r], now)]
        if not ranks:
            return quiet_hours.next_end(now) - now
        urgent = max(ranks) >= Severity.CRITICAL.rank
        per_minute = channel.per_minute or transport_for(channel).per_minute
        pace = self._paces[to.channel, channel]
        wait = pace.ready_at(clock.awake(), urgent, per_minute, settings.notifications)
        wait -= clock.awake()
        if gather and not urgent and (age := now - min(oldest[r] for r in ranks)) >= 0:
            wait = max(wait, settings.notifications.group_wait - age)
        if wait > 0:
            return wait
        arguments = (to, channel, ranks, pace)
        self._sending[to] = thread = threading.Thread(
            None, self._run, "send", arguments, daemon=True
        )
        thread.start()
        return HOUR

    def _run(self, to: Destination, channel: Channel, ranks: list[int], pace: Pace) -> None:
        began = self._context.clock.awake()
        try:
            self._deliver(to, channel, ranks, pace)
        except SendError as error:
            self._note_failure(to, pace, began, error)
        except Exception as error:
            if pace.error is None:
                log.exception("sending to %s broke", to.channel)
            self._note_failure(to, pace, began, SendError(f"{type(error).__name__}; see the log"))
        finally:
            del self._sending[to]
            self.loop.wake()

    def _deliver(self, to: Destination, channel: Channel, ranks: list[int], pace: Pace) -> None:
        batch = self.outbox.take(to, ranks, self._context.settings().host)
        if batch.messages:
            message = combine(batch.messages, transport_for(channel).max_bytes, batch.more)
            self._send(to.channel, channel, message)
            if pace.error:
                log.warning("the channel %s works again", to.channel)
            # A full message leaves a backlog, and waiting longer would not make that any shorter.
            counts = (len(batch.ids), batch.critical) if len(batch.ids) < MAX_IN_MESSAGE else (0, 0)
            pace.sent(self._context.clock.awake(), *counts)
        self.outbox.remove(batch)

    def _send(self, name: str, channel: Channel, message: Message) -> None:
        if self._context.observe:
            log.warning("would tell %s (%s): %s", name, message.severity, message.title)
            return
        try:
            send(self._context.home, self._context.settings(), name, channel, message)
        except PartlySentError as error:
            log.warning("sending to %s: %s", name, error)
        self.counts[name, "sent"] += 1

    def _note_failure(self, to: Destination, pace: Pace, began: float, error: SendError) -> None:
        if str(error) != str(pace.error):
            log.warning("cannot send to %s: %s; Kairos keeps trying", to.channel, error)
        pace.failed(began, error)
        self.counts[to.channel, "failed"] += 1
        limit = self._context.settings().notifications.give_up_after
        # After a long sleep everything is old, and the network is not yet back.
        if began - pace.failing_since < min(limit, HOUR):
            return
        if dropped := self.outbox.drop_older(to, self._context.clock.now() - limit):
            self.counts[to.channel, "dropped"] += dropped
            log.warning("gave up on %s for %s", count_of(dropped, "message"), to.channel)
