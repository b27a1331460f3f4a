"""Jobs that report through `kairos job` or a ping: failures in a row, and missed runs."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import tzlocal

from kairos_core.jobs import MAX_JOBS, Job
from kairos_core.readings import Finding, Reading
from kairos_core.schedules import Schedule, parse_schedule
from kairos_core.settings.watches.cron_health import CronHealthWatch
from kairos_core.units import count_of, format_duration
from kairos_exporter.watchers.watcher import Watcher

MAX_MISSED_COUNTED = 100


class JobWatcher(Watcher[CronHealthWatch]):
    """What the sources of jobs have in common."""

    def is_watched(self, name: str) -> bool:
        return any(name == pattern or fnmatchcase(name, pattern) for pattern in self.watch.jobs)

    def running_for(self, job: Job) -> float:
        return self.around.gaps.watched_since(job.running_since) if job.running_since else 0

    def is_overdue(self, due: float) -> bool:
        return self.around.gaps.watched_since(due) > self.watch.grace

    def job_reading(self, job: Job, missed: int) -> Reading:
        failures, running_for = job.consecutive_failures, self.running_for(job)
        phrases = [f"failed {count_of(failures, 'time')} in a row"] if failures else []
        phrases += [f"missed {count_of(missed, 'run')}"] if missed else []
        if running_for > (self.watch.grace if phrases else 0):
            phrases.append(f"has been running for {format_duration(running_for)}")
        summary = " and ".join(phrases) or ("succeeded" if job.ended_at else "has not run yet")
        sentences = [f"Its last run {job.error}"] if job.error else []
        sentences += [f"It was due by the schedule {job.schedule}"] if missed else []
        finding = Finding(
            f"Job {job.name} {summary}",
            " ".join(sentence.removesuffix(".") + "." for sentence in sentences),
            fields={"consecutive": str(failures), "missed": str(missed), "error": job.error},
        )
        values = {"consecutive_failures": failures, "missed_runs": missed}
        return self.reading(
            about={**self.about, "job": job.name},
            values=values | {"running_for": running_for},
            findings={"cron_failure": finding},
            summary=summary,
            failed_at=job.failed_at,
        )


class ReportWatcher(JobWatcher):
    FOLLOWS_REPORTS = True

    def look(self) -> Sequence[Reading]:
        now = self.around.clock.now()
        reported = self.around.reports.read(pruning_at=now)
        jobs = {job.name: job for job in reported if self.is_watched(job.name)}
        for name, schedule in self.watch.schedules.items():
            jobs[name] = replace(jobs.get(name, Job(name)), schedule=schedule)
        # A schedule holds from when it was first seen: the job may have had another before.
        before = self.memory.get("scheduled", {})
        keys = [f"{job.schedule} {job.name}" for job in jobs.values()]
        self.memory["scheduled"] = since = {key: before.get(key, now) for key in keys}
        readings = [
            self._read(job, since[key]) for job, key in zip(jobs.values(), keys, strict=True)
        ]
        if len(reported) >= MAX_JOBS:
            full = f"no more than {MAX_JOBS} jobs can report; see `kairos job --forget`"
            readings.append(self.reading(failure=full))
        return readings or [self.reading(summary="no job has reported yet")]

    def _read(self, job: Job, scheduled_since: float) -> Reading:
        if not job.schedule or (
            job.running_since and self.running_for(job) < self.watch.longest_run
        ):
            return self.job_reading(job, 0)
        try:
            schedule = parse_schedule(job.schedule)
        except ValueError as error:
            return replace(self.job_reading(job, 0), failure=f"--schedule: {error}")
        return self.job_reading(
            job, self._missed(schedule, max(job.ended_at or 0, scheduled_since))
        )

    def _missed(self, schedule: Schedule, since: float) -> int:
        # Cron goes by the machine's zone, whichever one the quiet hours are in.
        zone, missed = tzlocal.get_localzone(), 0
        times = schedule.times_before(self.around.clock.now(), zone)
        while missed < MAX_MISSED_COUNTED and (due := next(times, since)) > since:
            if (slept_at := self.around.gaps.start_of_gap_at(due)) is None:
                missed += self.is_overdue(due)
            else:
                # Cron skips what falls due while the machine sleeps, and that is no one's fault.
                times = schedule.times_before(slept_at, zone)
        return missed
