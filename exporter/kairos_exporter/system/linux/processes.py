"""Processes, from /proc and their CPU clocks. psutil would cost ten times as much."""

import os
import re
import threading
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property

from kairos_exporter.system.interface import Status
from kairos_exporter.system.linux.procfs import descriptor_targets, link, names, number, read

TICKS = os.sysconf("SC_CLK_TCK")
PAGE = os.sysconf("SC_PAGE_SIZE")
# Starting even the smallest program takes more page faults than this.
FAULTS_PER_START = 50
# Past this many new pids, listing /proc is cheaper than trying each.
MAX_PROBES = 2000
# A pid is given out a moment before its process can be seen, so the latest are tried again.
PROBED_AGAIN = 16


class LinuxProcesses:
    reaping_adds_writes = True

    def __init__(self, root: str = "/proc") -> None:
        self._root = root
        self._newest: int | None = None
        self.boot = read(f"{root}/sys/kernel/random/boot_id").decode().strip()
        self.counts_writes = os.path.exists(f"{root}/self/io")

    def pids(self) -> Collection[int]:
        return [int(name) for name in os.listdir(self._root) if name.isdigit()]

    def arrivals(self) -> tuple[Iterable[int], int]:
        if not self._tells_newest_pid:
            return self.pids(), 0
        before, self._newest = self._newest, self._read_newest()
        if before is None or self._newest < before:
            return self.pids(), 0
        count = self._newest - before
        if count > MAX_PROBES:
            return self.pids(), count
        return range(max(1, before - PROBED_AGAIN), self._newest + 1), count

    @cached_property
    def _tells_newest_pid(self) -> bool:
        """Some sandboxes make up /proc/loadavg. A new thread takes a pid, and so tests it."""
        before = self._read_newest()
        thread = threading.Thread()
        thread.start()
        thread.join()
        return before < (thread.native_id or 0) <= self._read_newest()

    def _read_newest(self) -> int:
        return int(read(f"{self._root}/loadavg").rpartition(b" ")[2] or 0)

    def cpu_seconds(self, pid: int) -> float | None:
        try:
            # The id that clock_getcpuclockid(3) gives. No other thread's id has such a clock.
            return time.clock_gettime(~pid << 3 | 2)
        except OSError:
            return None

    def status(self, pid: int) -> Status | None:
        # The calling thread has a clock and a folder under its own id, as if it were a process.
        if pid == threading.get_native_id() != os.getpid():
            return None
        head, _, tail = read(f"{self._root}/{pid}/stat").rpartition(b") ")
        fields = tail.split(None, 26)
        if len(fields) < 26 or fields[0] == b"X":
            return None
        name = head.partition(b"(")[2].decode(errors="replace")
        return Status(
            name,
            int(fields[1]),
            int(fields[3]),
            int(fields[19]),
            # A process whose first thread has left shows as a zombie while the others run.
            fields[0] == b"Z" and fields[17] == b"1",
            int(fields[21]) * PAGE,
            int(fields[7]) * PAGE,
            (int(fields[13]) + int(fields[14])) / TICKS,
            int(fields[7]) / FAULTS_PER_START,
            int(fields[8]) / FAULTS_PER_START,
            # Where its stack starts, which a fork keeps and a new program does not.
            hash((name, fields[25])),
        )

    def started_at(self, start: int) -> float:
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + start / TICKS

    def arguments(self, pid: int) -> Sequence[str]:
        return os.fsdecode(read(f"{self._root}/{pid}/cmdline").rstrip(b"\0")).split("\0")

    def folder(self, pid: int) -> str | None:
        folder = link(f"{self._root}/{pid}/cwd")
        return folder and folder.removesuffix(" (deleted)")

    def unshared_bytes(self, pid: int) -> int | None:
        pages = read(f"{self._root}/{pid}/statm").split()
        return (int(pages[1]) - int(pages[2])) * PAGE if pages else None

    def executable(self, pid: int) -> str:
        return (link(f"{self._root}/{pid}/exe") or "").removesuffix(" (deleted)")

    def environment(self, pid: int, names: frozenset[str]) -> Mapping[str, str]:
        found = _assignments(names).findall(b"\0" + read(f"{self._root}/{pid}/environ"))
        return {name.decode(): os.fsdecode(value) for name, value in found}

    def writes(self, pid: int) -> tuple[int, int] | None:
        fields = read(f"{self._root}/{pid}/io").split()
        return (int(fields[11]), int(fields[13])) if fields else None

    def own_writes(self, pid: int) -> int:
        threads = f"{self._root}/{pid}/task"
        return sum(number(read(f"{threads}/{t}/io"), b"write_bytes:") or 0 for t in names(threads))

    def memory_bytes(self, pid: int) -> int | None:
        rollup = read(f"{self._root}/{pid}/smaps_rollup")
        share = number(rollup, b"Pss:")
        return None if share is None else 1024 * (share + (number(rollup, b"SwapPss:") or 0))

    def descriptors(self, pid: int) -> int | None:
        folder = f"{self._root}/{pid}/fd"
        try:
            # Since Linux 6.2 the folder's size is the count.
            return os.stat(folder).st_size or len(os.listdir(folder))
        except OSError:
            return None

    def open_files(self, pid: int) -> Sequence[str]:
        return [path for path in descriptor_targets(f"{self._root}/{pid}") if path[0] == "/"]


@cache
def _assignments(names: frozenset[str]) -> re.Pattern[bytes]:
    return re.compile(b"\0(%s)=([^\0]{1,4096})(?![^\0])" % "|".join(sorted(names)).encode())
