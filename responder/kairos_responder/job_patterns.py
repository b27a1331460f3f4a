"""The summary's advice about jobs that keep failing in the same hours."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from kairos_core.errors import UnavailableError
from kairos_core.readings import WatchSource
from kairos_core.settings.model import Settings
from kairos_core.settings.watches import with_jobs_watch
from kairos_core.settings.watches.cron_health import CronHealthWatch
from kairos_core.text import printable
from kairos_core.units import DAY, HOUR, WEEK

WINDOW_HOURS = 2
# A job that fails round the clock is simply broken, and has an alert for that.
SHARE_IN_WINDOW = 2 / 3
MAX_JOBS_NAMED = 8


def pattern_advice(source: WatchSource, settings: Settings, now: float) -> list[str]:
    try:
        readings = source.readings()
    except UnavailableError:
        return []
    watches = with_jobs_watch(settings.watches)
    days_needed = {w.id: w.pattern_days for w in watches if isinstance(w, CronHealthWatch)}
    # For each window, by the hour that it starts at: the jobs, and their failures in it.
    windows: dict[int, dict[str, list[datetime]]] = {start: {} for start in range(24)}
    for reading in (r for r in readings if r.failed_at and r.watch in days_needed):
        zone = settings.quiet_hours.zone
        recent = [datetime.fromtimestamp(at, zone) for at in reading.failed_at if now - at < WEEK]
        for start, jobs in windows.items():
            inside = [at for at in recent if (at.hour - start) % 24 < WINDOW_HOURS]
            if (
                _days(inside, start) >= days_needed[reading.watch]
                and len(inside) >= SHARE_IN_WINDOW * len(recent)
                # Once the job is mended, the advice stops.
                and now - max(inside).timestamp() < DAY
            ):
                jobs[reading.about["job"]] = inside
    advice: list[str] = []
    while True:
        start, jobs = max(windows.items(), key=lambda item: len(item[1]))
        if not jobs:
            return advice
        advice.append(_sentence(start, jobs))
        windows = {
            hour: {name: times for name, times in others.items() if name not in jobs}
            for hour, others in windows.items()
        }


def _days(failures: Sequence[datetime], start: int) -> int:
    """23:30 and the 00:30 that follows it are one night."""
    return len({(at.toordinal() * DAY + (at.hour - start) * HOUR) // DAY for at in failures})


def _sentence(start: int, jobs: Mapping[str, Sequence[datetime]]) -> str:
    failures = [at for times in jobs.values() for at in times]
    offsets = [(at.hour - start) % 24 for at in failures]
    first, last = (start + min(offsets)) % 24, (start + max(offsets) + 1) % 24
    when = (
        f"between {first:02}:00 and {last:02}:00 on {_days(failures, start)} days of the past week"
    )
    names = [printable(name, 60) for name in sorted(jobs)]
    if len(names) == 1:
        return f"Job {names[0]} failed {when}. Stagger it from whatever else runs then."
    if len(names) > MAX_JOBS_NAMED:
        names[MAX_JOBS_NAMED - 1 :] = [f"{len(names) - MAX_JOBS_NAMED + 1} more"]
    return f"Jobs {', '.join(names[:-1])} and {names[-1]} failed {when}. Stagger their schedules."
