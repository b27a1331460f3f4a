"""When a channel may next be sent to: its retries, its rate limit, and the gaps in a storm."""

from collections import deque
from dataclasses import dataclass

from kairos_core.settings.notifications import NotificationSettings
from kairos_core.units import MINUTE
from kairos_responder.notify.channels.transport import BrokenChannelError, SendError

# Messages this recent count as one storm, and failures this recent as a passing outage.
RECENT = 10 * MINUTE
SLOW_RETRY = MINUTE
CRITICAL_HASTE = 8


@dataclass(frozen=True)
class _Sent:
    at: float
    alerts: int
    critical: int


class Pace:
    """Times are `Clock.awake`."""

    def __init__(self) -> None:
        self.error: SendError | None = None
        self.failing_since = 0.0
        self._failures = 0
        self._attempted_at = 0.0
        self._sent: deque[_Sent] = deque()

    def sent(self, at: float, alerts: int, critical: int) -> None:
        self.error, self._failures = None, 0
        self._sent.append(_Sent(at, alerts, critical))

    def failed(self, began: float, error: SendError) -> None:
        if self.error is None:
            self.failing_since = began
        self.error, self._attempted_at = error, began
        self._failures += 1

    def ready_at(
        self, now: float, critical: bool, per_minute: int, settings: NotificationSettings
    ) -> float:
        while self._sent and self._sent[0].at < now - RECENT:
            self._sent.popleft()
        # The rest use half of the allowance at most, so that they never hold up a critical alert.
        allowance = per_minute if critical else per_minute // 2
        rate_limit = self._sent[-allowance].at + MINUTE if len(self._sent) >= allowance else 0
        return max(
            rate_limit, self._retry_at(critical, settings), self._calm_at(critical, settings)
        )

    def _retry_at(self, critical: bool, settings: NotificationSettings) -> float:
        if self.error is None:
            return 0
        gap = min(settings.retry_gap, 2 ** min(self._failures, 20) / 2)
        lasting = self._attempted_at - self.failing_since > RECENT
        if lasting or (isinstance(self.error, BrokenChannelError) and not critical):
            gap = max(settings.retry_gap, SLOW_RETRY)
        return self._attempted_at + max(gap, self.error.retry_after)

    def _calm_at(self, critical: bool, settings: NotificationSettings) -> float:
        """The gap doubles with each message of a storm, but a few alerts are no storm."""
        sent = [s for s in self._sent if s.critical] if critical else self._sent
        if not sent:
            return 0
        alerts = sum(s.critical if critical else s.alerts for s in sent)
        gap = min(2.0 ** min(len(sent), 20), alerts / 4, settings.storm_gap)
        return sent[-1].at + gap / (CRITICAL_HASTE if critical else 1)
