"""OpenClaw's scheduled jobs, from `openclaw cron list`."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from kairos_core.errors import KairosError, UnavailableError
from kairos_core.excerpts import excerpt
from kairos_core.expressions.values import as_number, look_up
from kairos_core.jobs import MAX_FAILURES_KEPT, MAX_JOBS, MAX_NAME_LENGTH, Job
from kairos_core.readings import Reading
from kairos_core.settings.watches.cron_health import CronHealthWatch
from kairos_core.text import printable
from kairos_exporter.watchers.cron_health import JobWatcher

# Without --all, a job that was disabled for failing would vanish just when it matters.
COMMAND = ("openclaw", "cron", "list", "--all", "--json")
MAX_LIST_BYTES = 8_000_000


class OpenClawWatcher(JobWatcher):
    @classmethod
    def subjects(cls, watch: CronHealthWatch) -> Iterable[Mapping[str, str]]:
        return [{"scheduler": "openclaw"}] if watch.openclaw else []

    def look(self) -> Sequence[Reading]:
        if shutil.which(COMMAND[0]) is None:
            if self.memory:
                raise KairosError("openclaw is no longer on the PATH; or set `openclaw: false`")
            return []
        jobs = self._list()
        entries: dict[str, Mapping[str, Any]] = {}
        for entry in jobs[:MAX_JOBS]:
            name = printable(str(entry.get("name") or entry.get("id")), MAX_NAME_LENGTH)
            # A job that its owner switched off is no one's worry.
            is_on = entry.get("enabled", True) or look_up(entry, "state.autoDisabled")
            if is_on and self.is_watched(name):
                twin = f"{name} ({printable(str(entry.get('id')), 8)})"
                entries[twin if name in entries else name] = entry
        readings = [self._read(name, entry) for name, entry in entries.items()]
        self.memory["failed_at"] = {r.about["job"]: r.failed_at for r in readings}
        if len(jobs) > MAX_JOBS:
            caveat = f"only the first {MAX_JOBS} of OpenClaw's jobs are watched"
            readings.append(self.reading(summary=f"{len(jobs):,} jobs", caveat=caveat))
        return readings or [self.reading(summary="no jobs")]

    def _list(self) -> list[Mapping[str, Any]]:
        """The command goes through the gateway's pages by itself."""
        finished = self.run(COMMAND, limit=MAX_LIST_BYTES)
        if not finished.ok:
            said = look_up(finished.output, "error.message") or finished.errors
            raise UnavailableError(f"`openclaw cron list` {finished.ending}: {excerpt(str(said))}")
        if finished.truncated:
            raise KairosError("OpenClaw's list of jobs is over the limit of 8 MB")
        jobs = look_up(finished.output, "jobs")
        if isinstance(jobs, list) and all(isinstance(entry, dict) for entry in jobs):
            return jobs
        raise KairosError("`openclaw cron list --json` printed no list of jobs")

    def _read(self, name: str, entry: Mapping[str, Any]) -> Reading:
        def figure(field: str) -> float:
            return as_number(look_up(entry, f"state.{field}")) or 0

        failures, ran_at = int(figure("consecutiveErrors")), figure("lastRunAtMs") / 1000
        # It tells only of the last run, so the times for the pattern advice are gathered here.
        failed_at = [*self.memory.get("failed_at", {}).get(name, ())]
        failed_at += [ran_at] if failures and ran_at not in failed_at else []
        said = excerpt(str(look_up(entry, "state.lastError") or "no reason given"))
        job = Job(
            name,
            schedule="in OpenClaw",
            running_since=figure("runningAtMs") / 1000 or None,
            ended_at=ran_at or None,
            consecutive_failures=failures,
            error=f"failed: {said}" if failures else "",
            failed_at=tuple(failed_at[-MAX_FAILURES_KEPT:]),
        )
        if not entry.get("enabled", True):
            return self.job_reading(replace(job, error=f"{job.error}; OpenClaw has disabled it"), 0)
        # Unlike cron, OpenClaw catches up after sleep, so only the time awake is allowed for.
        due = figure("nextRunAtMs") / 1000
        is_running = entry.get("status") == "running"
        is_late = bool(due) and self.is_overdue(due)
        return self.job_reading(job, int(is_late and not is_running))
