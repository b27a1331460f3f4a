"""Ending the alerts whose sender fell silent, and forgetting those that ended long ago."""

import logging
from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from kairos_core.features import Feature
from kairos_core.loops import Loop
from kairos_core.units import MINUTE, count_of
from kairos_responder.context import Context

log = logging.getLogger(__name__)

# While anything fires. A repeat may shorten a lease, and wakes no one.
LOOK_SECONDS = 10
PRUNE_SECONDS = 10 * MINUTE
# A tick this late means that the machine slept or Kairos was stopped.
GAP_SECONDS = 20


class Leases(Feature):
    def __init__(self, context: Context) -> None:
        self._context = context
        self.loops = (Loop("leases", self.tick),)
        self._expected_by = 0.0
        self._prune_at = 0.0
        self._idle = True
        context.episodes.subscribe(self._wake_if_idle)

    def tick(self) -> float:
        episodes, clock = self._context.episodes, self._context.clock
        settings, now = self._context.settings().notifications.intake, clock.now()
        if now > self._expected_by:
            # No sender could be heard meanwhile, so each gets the time to speak again.
            episodes.extend_leases(settings.default_lease, now - 1, now + settings.lease_grace)
        if ended := episodes.end_leases(settings.default_lease):
            log.info("the lease of %s ran out", count_of(len(ended), "alert"))
        self._idle = True
        soonest = episodes.next_lease_end(settings.default_lease)
        self._idle = soonest is None
        pause = PRUNE_SECONDS if soonest is None else max(0, min(LOOK_SECONDS, soonest - now))
        if clock.awake() >= self._prune_at:
            if episodes.prune(settings.keep_for, settings.keep_most):
                pause = 0
            else:
                self._prune_at = clock.awake() + PRUNE_SECONDS
        self._expected_by = now + pause + GAP_SECONDS
        return pause

    def collect(self) -> Iterator[Metric]:
        firing = GaugeMetricFamily(
            "kairos_alerts_firing", "Alerts that are firing now.", labels=["severity"]
        )
        for severity, count in self._context.episodes.count_firing().items():
            firing.add_metric([severity.value], count)
        yield firing

    def _wake_if_idle(self) -> None:
        if self._idle:
            self.loops[0].wake()
