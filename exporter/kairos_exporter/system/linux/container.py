"""A container's limits.

Only the top of the visible cgroup tree is read. On a host it has no limits, so a limit put on
Kairos's own service is never taken for the machine's.
"""

import os

from kairos_exporter.system.linux.procfs import number, read

# The limit, the use, the statistics, and the line in them for the file cache: cgroup v2, then v1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "memory.stat", b""),
    (
        "memory/memory.limit_in_bytes",
        "memory/memory.usage_in_bytes",
        "memory/memory.stat",
        b"total_",
    ),
)


class Container:
    def __init__(self, root: str) -> None:
        self._root = root
        self.stalls = f"{root}/memory.pressure"
        self._memory_files = next((f for f in _MEMORY_FILES if self._read(f[0])), None)
        self._cpu_files = [
            name
            for name in ("cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
            if self._read(name)
        ]

    def cores(self) -> float:
        cores = len(os.sched_getaffinity(0))
        match b" ".join(map(self._read, self._cpu_files)).split():
            case [quota, period] if quota.isdigit():
                return min(cores, int(quota) / int(period))
        return cores

    def memory(self, machine_total: int) -> tuple[int, int] | None:
        """The limit and what is available of it, when it is less than the machine has."""
        if self._memory_files is None:
            return None
        limit_file, use_file, statistics_file, prefix = self._memory_files
        limit = self._amount(limit_file)
        if not limit or limit >= machine_total:
            return None
        statistics = self._read(statistics_file)
        cache = sum(
            number(statistics, prefix + name) or 0 for name in (b"inactive_file ", b"active_file ")
        )
        return limit, max(0, min(limit, limit - (self._amount(use_file) or 0) + cache))

    def swap(self, machine_total: int) -> tuple[int, int] | None:
        """The limit and the use, when there is a limit."""
        limit, used = self._amount("memory.swap.max"), self._amount("memory.swap.current")
        # Version 1 limits memory and swap together.
        if limit is None and (both := self._amount("memory/memory.memsw.limit_in_bytes")):
            limit = both - (self._amount("memory/memory.limit_in_bytes") or 0)
            used = number(self._read("memory/memory.stat"), b"total_swap ")
        # A limit that the machine's swap cannot reach says nothing of how full that is.
        return None if limit is None or limit >= machine_total else (limit, used or 0)

    def _amount(self, name: str) -> int | None:
        text = self._read(name).strip()
        return int(text) if text.isdigit() else None

    def _read(self, name: str) -> bytes:
        return read(f"{self._root}/{name}")
