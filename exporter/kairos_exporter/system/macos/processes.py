"""Processes, from libproc. On macOS psutil has no disk writes, footprint or children's CPU."""

import struct
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import psutil

from kairos_core.libproc import ZOMBIE, BsdInfo, Libproc
from kairos_exporter.system.interface import Status

T = TypeVar("T")

# struct rusage_info_v2, as far as `_Usage` goes.
_RUSAGE = struct.Struct("<16sQQ40xQ16xQQ40xQ")
DESCRIPTOR_BYTES = 8
# Starting even the smallest program takes more CPU than this.
SECONDS_PER_START = 0.001


class _Usage(NamedTuple):
    program_uuid: bytes
    user: int
    system: int
    footprint: int
    children_user: int
    children_system: int
    written: int


class MacProcesses:
    counts_writes = True
    # The kernel keeps no disk total for children, so the writes of an unseen one are lost.
    reaping_adds_writes = False

    def __init__(self, libproc: Libproc) -> None:
        self._libproc = libproc
        # Times are in Mach ticks. Under Rosetta, only this sysctl gives their true length.
        self._ticks = int.from_bytes(libproc.sysctl("hw.tbfrequency"), "little")
        self._newest: int | None = None
        self.boot = libproc.sysctl("kern.bootsessionuuid").rstrip(b"\0").decode()

    def pids(self) -> Collection[int]:
        return self._libproc.pids()

    def arrivals(self) -> tuple[Iterable[int], int]:
        pids = self._libproc.pids()
        before, newest = self._newest, pids[0]
        # When the newest process ends, an older one heads the list; when pids wrap, a far lower.
        if before is None or newest > before or newest < before // 2:
            self._newest = newest
        return pids, 0 if before is None else max(0, newest - before)

    def cpu_seconds(self, pid: int) -> float | None:
        usage = self._usage(pid)
        return (usage.user + usage.system) / self._ticks if usage else None

    def status(self, pid: int) -> Status | None:
        info, usage = BsdInfo.parse(self._libproc.bsd_info(pid)), self._usage(pid)
        if info is None or usage is None:
            return None
        reaped_cpu = (usage.children_user + usage.children_system) / self._ticks
        return Status(
            name=info.name.decode(errors="replace"),
            parent=info.parent,
            unix_session=self._libproc.unix_session(pid),
            start=info.start,
            zombie=info.state == ZOMBIE,
            resident_bytes=usage.footprint,
            faulted_bytes=0,
            reaped_cpu=reaped_cpu,
            effort=(usage.user + usage.system) / self._ticks / SECONDS_PER_START,
            reaped_effort=reaped_cpu / SECONDS_PER_START,
            image=hash((info.name, usage.program_uuid)),
        )

    def started_at(self, start: int) -> float:
        return start / 10**6

    def arguments(self, pid: int) -> Sequence[str]:
        return _ask(pid, psutil.Process.cmdline) or []

    def folder(self, pid: int) -> str | None:
        return _ask(pid, psutil.Process.cwd)

    def unshared_bytes(self, pid: int) -> int | None:
        return self.memory_bytes(pid)

    def executable(self, pid: int) -> str:
        return _ask(pid, psutil.Process.exe) or ""

    def environment(self, pid: int, names: frozenset[str]) -> Mapping[str, str]:
        whole = _ask(pid, psutil.Process.environ) or {}
        return {name: whole[name] for name in names if whole.get(name)}

    def writes(self, pid: int) -> tuple[int, int] | None:
        usage = self._usage(pid)
        return (usage.written, 0) if usage else None

    def own_writes(self, pid: int) -> int:
        return (self.writes(pid) or (0, 0))[0]

    def memory_bytes(self, pid: int) -> int | None:
        usage = self._usage(pid)
        return usage.footprint if usage else None

    def descriptors(self, pid: int) -> int | None:
        return len(self._libproc.descriptor_list(pid)) // DESCRIPTOR_BYTES or None

    def open_files(self, pid: int) -> Sequence[str]:
        return [file.path for file in _ask(pid, psutil.Process.open_files) or ()]

    def _usage(self, pid: int) -> _Usage | None:
        raw = self._libproc.rusage(pid)
        return _Usage(*_RUSAGE.unpack_from(raw)) if raw else None


def _ask(pid: int, question: Callable[[psutil.Process], T]) -> T | None:
    try:
        return question(psutil.Process(pid))
    # psutil lets the last two through when a process ends while its arguments are being read.
    except (psutil.Error, OSError, SystemError):
        return None
