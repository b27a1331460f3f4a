"""A regular call to an outside URL, whose absence tells someone that Kairos is dead."""

import logging
from collections.abc import Iterator, Sequence

from kairos_core.features import Check, Feature, Status
from kairos_core.loops import Loop
from kairos_core.units import DAY, MINUTE, format_duration
from kairos_responder.context import Context
from kairos_responder.notify.channels.transport import SendError
from kairos_responder.notify.channels.webhook import call_url
from kairos_responder.notify.health import AREA

log = logging.getLogger(__name__)


class Heartbeat(Feature):
    """Beats only while no loop of `features` has stalled."""

    def __init__(self, context: Context, features: Sequence[Feature]) -> None:
        self._context = context
        self._features = features
        self._problem: str | None = None
        self.loops = (Loop("heartbeat", self.tick),)

    def wake(self) -> None:
        self.loops[0].wake()

    def tick(self) -> float:
        settings = self._context.settings().notifications
        if settings.heartbeat is None:
            return DAY
        if self._context.observe:
            log.warning("would send a heartbeat")
            return DAY
        problem = self._beat(settings.heartbeat.url.get_secret_value(), settings.send_timeout)
        if problem and problem != self._problem:
            log.warning("no heartbeat was sent: %s", problem)
        self._problem = problem
        return min(settings.heartbeat.every, MINUTE if problem else DAY)

    def checks(self) -> Iterator[Check]:
        if (heartbeat := self._context.settings().notifications.heartbeat) is None:
            return
        if self._problem:
            mend = "check `notifications.heartbeat.url`"
            yield Check(AREA, "heartbeat", Status.PROBLEM, self._problem, mend)
        else:
            yield Check(AREA, "heartbeat", Status.OK, f"every {format_duration(heartbeat.every)}")

    def _beat(self, url: str, timeout: float) -> str | None:
        for loop in (loop for feature in self._features for loop in feature.loops):
            if loop.stalled:
                return f"the {loop.name} loop has stalled"
        try:
            call_url("GET", url, timeout)
        except SendError as error:
            return str(error)
        return None
