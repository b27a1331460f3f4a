"""Cron schedules, read as Debian's cron reads them across daylight-saving changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from kairos_core.text import printable

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Schedule:
    """Times are Unix seconds. A sixth field, in front, is for seconds."""

    text: str

    def next_after(self, moment: float, zone: tzinfo) -> float:
        """Infinity if it never comes again."""
        return next((t for t in self._times(moment, zone) if t > moment), float("inf"))

    def times_before(self, moment: float, zone: tzinfo) -> Iterator[float]:
        """The latest first."""
        return (t for t in self._times(moment, zone, reverse=True) if t < moment)

    def _times(self, moment: float, zone: tzinfo, *, reverse: bool = False) -> Iterator[float]:
        from cronsim import CronSim

        fields = _SHORTHANDS.get(self.text.lower(), self.text)
        times = CronSim(fields, datetime.fromtimestamp(moment, zone), reverse)
        return (time.timestamp() for time in times)


def parse_schedule(text: str) -> Schedule:
    """Raises `ValueError`, so that it can serve as a setting's validator."""
    from cronsim import CronSimError

    schedule = Schedule(" ".join(text.split()))
    try:
        if schedule.next_after(0, UTC) < float("inf"):
            return schedule
        cause = "that time never comes"
    except CronSimError as error:
        cause = str(error).lower()
    raise ValueError(
        f"{printable(text, 60)!r} is not a cron schedule: {cause}; "
        "write minute, hour, day, month and weekday, like '0 3 * * *'"
    )
