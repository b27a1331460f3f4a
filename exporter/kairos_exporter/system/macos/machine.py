"""The Mac's cores, memory and volumes."""

import re
from collections.abc import Iterator, Mapping, Sequence

import psutil

from kairos_core.libproc import Libproc
from kairos_core.settings.measuring import PressureSettings
from kairos_core.snapshot import HostSample
from kairos_exporter.system.interface import Mount

# `/` is sealed and read-only. This is where everything is written.
DATA_VOLUME = "/System/Volumes/Data"
_PRESSURE = {1: 0, 2: 1, 4: 2}


class MacMachine:
    def __init__(self, libproc: Libproc) -> None:
        self._libproc = libproc

    def host(self, pressure: PressureSettings) -> HostSample:
        memory, swap = psutil.virtual_memory(), psutil.swap_memory()
        level = self._libproc.sysctl("kern.memorystatus_vm_pressure_level")
        return HostSample(
            cpu_cores=psutil.cpu_count(),
            memory_total_bytes=memory.total,
            memory_available_bytes=memory.available,
            memory_pressure=_PRESSURE.get(int.from_bytes(level, "little")),
            swap_total_bytes=swap.total,
            swap_used_bytes=swap.used,
        )

    def mounts(self) -> Sequence[Mount]:
        mounts = []
        for mount, options in volumes():
            # The system's other volumes, and devfs, are hidden from Finder.
            shown = "dontbrowse" not in options or mount.path == DATA_VOLUME
            if shown and options >= {"rw", "local"}:
                mounts.append(mount)
        return sorted(mounts, key=lambda mount: (mount.path != DATA_VOLUME, len(mount.path)))

    def limits(self) -> Mapping[str, str]:
        return {
            "disk writes": "macOS keeps no total for finished commands, so this is a lower bound",
            "free space": "purgeable space counts as used, so Finder may show more",
        }

    def close(self) -> None:
        pass


def volumes() -> Iterator[tuple[Mount, set[str]]]:
    """Every mount, with its options."""
    for volume in psutil.disk_partitions(all=True):
        # The volumes of one APFS container share its free space.
        container = re.sub(r"(s\d+)+$", "", volume.device)
        device = container if volume.fstype == "apfs" else volume.device
        yield Mount(volume.mountpoint, volume.fstype, device), set(volume.opts.split(","))
