"""The process behind `kairos job`. Whatever goes wrong with the report, the job runs as ever."""

import mmap
import os
import select
import signal
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from kairos_cli.wrapper import stand_in_for
from kairos_core.errors import KairosError
from kairos_core.excerpts import describe_ending
from kairos_core.jobs import JobReports

TAIL_BYTES = 8192
# How long a failed job's last words are waited for, when a child of it still holds the pipe.
LAST_WORDS_SECONDS = 1

STDOUT, STDERR = 1, 2

Tail = Callable[[], bytes]


def run_job(
    reports: JobReports, name: str, schedule: str | None, command: Sequence[str]
) -> NoReturn:
    with suppress(OSError, KairosError):
        reports.started(name, time.time(), schedule)
    tail: Tail = bytes
    with suppress(OSError):
        tail = _overhear_errors()

    def report(status: int) -> None:
        said = b""
        with suppress(OSError):
            said = tail() if status else b""
        with suppress(OSError, KairosError):
            error = describe_ending(status, said.decode(errors="replace")) if status else ""
            reports.ended(name, time.time(), error)

    stand_in_for(command, report)


def _overhear_errors() -> Tail:
    """A file or a terminal stays the command's own; only a pipe or /dev/null gets a relay."""
    errors = os.fstat(STDERR)
    if stat.S_ISREG(errors.st_mode):
        # Linux names the file here. macOS does not, and the report then has the status alone.
        path = os.readlink(f"/dev/fd/{STDERR}")
        return lambda: _end_of_file(path, errors.st_size)
    if stat.S_ISCHR(errors.st_mode):
        is_discarded = errors.st_rdev == os.stat(os.devnull).st_rdev
        return _relay([STDERR]) if is_discarded else bytes
    # Cron gives both streams one pipe, and their lines must stay in order.
    return _relay([STDOUT, STDERR] if os.path.samestat(errors, os.fstat(STDOUT)) else [STDERR])


def _end_of_file(path: str, start: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(max(start, os.fstat(file.fileno()).st_size - TAIL_BYTES))
        return file.read(TAIL_BYTES)


def _relay(streams: Sequence[int]) -> Tail:
    """In a process of its own, which lasts for as long as any child of the job writes."""
    shared = mmap.mmap(-1, TAIL_BYTES)
    source, sink = os.pipe()
    if (relay := os.fork()) == 0:
        try:
            # A signal to the whole group is for the job, whose last words must still get out.
            signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            os.dup2(source, 0)
            os.close(STDOUT)
            os.closerange(STDERR + 1, max(map(int, os.listdir("/dev/fd"))) + 1)
            _copy(shared)
        finally:
            os._exit(0)
    for stream in streams:
        os.dup2(sink, stream)

    def tail() -> bytes:
        deadline = time.monotonic() + LAST_WORDS_SECONDS
        with suppress(ChildProcessError):
            while not os.waitpid(relay, os.WNOHANG)[0] and time.monotonic() < deadline:
                time.sleep(0.005)
        return shared[:].lstrip(b"\0")

    return tail


def _copy(shared: mmap.mmap) -> None:
    while chunk := os.read(0, 2**16):
        shared[:] = (shared[:] + chunk)[-TAIL_BYTES:]
        while chunk:
            # Whoever reads may have made the pipe non-blocking.
            select.select([], [STDERR], [])
            with suppress(BlockingIOError):
                chunk = chunk[os.write(STDERR, chunk) :]
