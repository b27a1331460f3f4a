"""The machine's cores, memory and mounts."""

import re
import select
from collections.abc import Mapping, Sequence
from io import FileIO

from kairos_core.settings.measuring import PressureSettings
from kairos_core.snapshot import HostSample
from kairos_exporter.system.interface import Mount
from kairos_exporter.system.linux.container import Container
from kairos_exporter.system.linux.mounts import measured_mounts
from kairos_exporter.system.linux.procfs import number, read


class LinuxMachine:
    def __init__(self, proc: str = "/proc", cgroup: str = "/sys/fs/cgroup") -> None:
        self._proc = proc
        self._container = Container(cgroup)
        self._mounts: Sequence[Mount] | None = None
        # The kernel flags an open mount table when it changes.
        self._table = FileIO(f"{proc}/self/mountinfo")
        self._changes = select.poll()
        self._changes.register(self._table, select.POLLPRI)

    def host(self, pressure: PressureSettings) -> HostSample:
        meminfo = read(f"{self._proc}/meminfo")
        total, available, swap, swap_free = (
            1024 * (number(meminfo, label) or 0)
            for label in (b"MemTotal:", b"MemAvailable:", b"SwapTotal:", b"SwapFree:")
        )
        if not total:
            raise OSError(f"{self._proc}/meminfo cannot be read")
        swap_used = swap - swap_free
        stalls = f"{self._proc}/pressure/memory"
        if limited := self._container.memory(total):
            total, available = limited[0], min(available, limited[1])
            swap, swap_used = self._container.swap(swap) or (swap, swap_used)
            stalls = self._container.stalls
        found = re.match(rb"some \S+ avg60=([\d.]+)", read(stalls))
        stalled, left = float(found[1]) / 100 if found else 0, available / total
        warning = stalled >= pressure.warning_stalled or left < pressure.warning_available
        critical = stalled >= pressure.critical_stalled or left < pressure.critical_available
        return HostSample(
            cpu_cores=self._container.cores(),
            memory_total_bytes=total,
            memory_available_bytes=available,
            memory_pressure=2 if critical else int(warning),
            swap_total_bytes=swap,
            swap_used_bytes=swap_used,
        )

    def mounts(self) -> Sequence[Mount]:
        if self._changes.poll(0) or self._mounts is None:
            self._table.seek(0)
            self._mounts = measured_mounts(self._table.readall())
        return self._mounts

    def limits(self) -> Mapping[str, str]:
        needs = {
            "disk writes": ("self/io", "this kernel keeps no disk counters for processes"),
            "memory": ("self/smaps_rollup", "no PSS here, so shared memory counts more than once"),
            "memory pressure": ("pressure/memory", "no PSI here, so only available memory tells"),
        }
        return {what: why for what, (f, why) in needs.items() if not read(f"{self._proc}/{f}")}

    def close(self) -> None:
        self._table.close()
