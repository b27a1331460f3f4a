"""How full the memory and each disk are."""

from dataclasses import dataclass

from kairos_core.snapshot import MountSample, Snapshot

_ROLES = {"system": 0, "session": 1}


@dataclass(frozen=True)
class Gauge:
    name: str
    size: float | None
    free: float | None
    # None for the memory.
    mount: MountSample | None = None

    @property
    def percent_used(self) -> float | None:
        if not self.size or self.free is None:
            return None
        return round(100 * (1 - self.free / self.size), 1)

    @property
    def is_idle(self) -> bool:
        """Every Linux machine has a few mounts in memory that hold next to nothing."""
        return bool(self.mount and self.mount.in_memory and (self.percent_used or 0) < 5)


def memory_gauge(snapshot: Snapshot) -> Gauge:
    return Gauge("Memory", snapshot.host.memory_total_bytes, snapshot.host.memory_available_bytes)


def disk_gauges(snapshot: Snapshot) -> list[Gauge]:
    """Those that matter most come first."""
    mounts = sorted(snapshot.mounts, key=lambda m: (m.in_memory, _ROLES.get(m.role, 2), m.mount))
    return [Gauge(m.mount, m.size_bytes, m.free_bytes, m) for m in mounts]
