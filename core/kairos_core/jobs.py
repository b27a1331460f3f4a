"""What scheduled jobs report, as a small file each, so that no daemon has to be running."""

import fcntl
import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from kairos_core.errors import BadInputError, NotFoundError, RefusedError
from kairos_core.home import Home
from kairos_core.text import printable, suggestion
from kairos_core.units import DAY

MAX_JOBS = 500
MAX_NAME_LENGTH = 100
MAX_FAILURES_KEPT = 100
# Longer than a year, so that a yearly job is still known when it is next due.
KEPT_SECONDS = 400 * DAY
# A report is rewritten in place and never grows, so a job that fails on a full disk can say so.
REPORT_BYTES = 4096


@dataclass(frozen=True)
class Job:
    name: str
    # From `kairos job --schedule`.
    schedule: str = ""
    # The first start since the last end: runs that pile up must not hide the one that hangs.
    running_since: float | None = None
    ended_at: float | None = None
    consecutive_failures: int = 0
    # How the last run went wrong, if it did.
    error: str = ""
    # When the latest failed runs began.
    failed_at: tuple[float, ...] = ()


class JobReports:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.state / "jobs"

    def started(self, name: str, now: float, schedule: str | None = None) -> None:
        def start(job: Job) -> Job:
            given = job.schedule if schedule is None else printable(schedule, 100)
            return replace(job, running_since=job.running_since or now, schedule=given)

        self._change(name, now, start)

    def ended(self, name: str, now: float, error: str = "") -> None:
        """With no `error`, it succeeded."""

        def end(job: Job) -> Job:
            failures = (*job.failed_at, round(job.running_since or now)) if error else job.failed_at
            return replace(
                job,
                running_since=None,
                ended_at=now,
                consecutive_failures=job.consecutive_failures + 1 if error else 0,
                error=printable(error, 300),
                failed_at=failures[-MAX_FAILURES_KEPT:],
            )

        self._change(name, now, end)

    def forget(self, name: str) -> None:
        try:
            self._path(name).unlink()
        except FileNotFoundError:
            mend = suggestion(name, (job.name for job in self.read()))
            raise NotFoundError(f"no job is called {printable(name)!r}; {mend}") from None

    def read(self, pruning_at: float = 0) -> list[Job]:
        """Given the time, it also drops the jobs that have long been silent."""
        jobs = []
        for path in self._folder.glob("*.json"):
            with suppress(FileNotFoundError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH)
                if pruning_at - os.fstat(file.fileno()).st_mtime > KEPT_SECONDS:
                    path.unlink()
                elif job := _parse(file.read(REPORT_BYTES)):
                    jobs.append(job)
        return sorted(jobs, key=lambda job: job.name)

    def stamp(self) -> int | None:
        """Differs after every report; None before the first."""
        try:
            return self._folder.stat().st_mtime_ns
        except OSError:
            return None

    def _change(self, name: str, now: float, change: Callable[[Job], Job]) -> None:
        path = self._path(name)
        if not path.exists() and len(os.listdir(self._home.folder("jobs"))) >= MAX_JOBS:
            raise RefusedError(
                f"{MAX_JOBS} jobs are known, which is the limit; see `kairos job --forget`"
            )
        with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            job = change(_parse(file.read(REPORT_BYTES)) or Job(job_name(name)))
            report = json.dumps(asdict(job), ensure_ascii=False).encode()
            os.pwrite(file.fileno(), report.ljust(REPORT_BYTES), 0)
            os.utime(file.fileno(), (now, now))
        # The file system's own clock is too coarse to tell two quick reports apart.
        os.utime(self._folder, ns=(time.time_ns(),) * 2)

    def _path(self, name: str) -> Path:
        digest = hashlib.blake2b(job_name(name).encode(), digest_size=10).hexdigest()
        return self._folder / f"{digest}.json"


def job_name(typed: str) -> str:
    name = printable(typed, MAX_NAME_LENGTH + 1)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise BadInputError(f"a job's name needs 1 to {MAX_NAME_LENGTH} characters")
    return name


def _parse(report: bytes) -> Job | None:
    """None for a file that a crash or a full disk left unfinished; the next report mends it."""
    try:
        job = Job(**json.loads(report))
        return replace(job, failed_at=tuple(job.failed_at))
    except (ValueError, TypeError):
        return None
