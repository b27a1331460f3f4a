"""One sample of the sessions and the machine: what `/metrics` says, as values.

None is unknown, never zero. Sizes are bytes, and rates are means since the sample before.
"""

from dataclasses import dataclass

from kairos_core.resources import Resource


@dataclass(frozen=True, slots=True)
class SessionSample:
    session: str
    name: str
    tool: str
    project: str
    shared: bool = False
    # The tool has exited; the figures are those of its leftovers.
    ended: bool = False
    cpu_cores: float | None = None
    memory_bytes: float | None = None
    disk_write_rate: float | None = None
    network_rate: float | None = None
    cpu_seconds: float | None = None
    disk_written_bytes: float | None = None
    disk_cancelled_bytes: float | None = None
    network_sent_bytes: float | None = None
    network_received_bytes: float | None = None
    # The highest memory of about the last minute, which a slow scraper would miss.
    memory_peak_bytes: float | None = None
    # The share of the tool's own process, which its model can do nothing about.
    tool_cpu_seconds: float | None = None
    tool_memory_bytes: float | None = None
    tool_written_bytes: float | None = None
    processes: float | None = None
    process_starts: float | None = None
    descriptors: float | None = None
    connections: float | None = None
    temp_bytes: float | None = None

    @property
    def network_bytes(self) -> float | None:
        if self.network_sent_bytes is None or self.network_received_bytes is None:
            return None
        return self.network_sent_bytes + self.network_received_bytes

    def level(self, resource: Resource) -> float | None:
        """The present use: cores, bytes held, or bytes a second."""
        return {
            Resource.CPU: self.cpu_cores,
            Resource.MEMORY: self.memory_bytes,
            Resource.DISK: self.disk_write_rate,
            Resource.NETWORK: self.network_rate,
        }[resource]

    def counter(self, resource: Resource) -> float | None:
        """The total whose slope is the level. Memory has none."""
        return {
            Resource.CPU: self.cpu_seconds,
            Resource.DISK: self.disk_written_bytes,
            Resource.NETWORK: self.network_bytes,
        }.get(resource)


@dataclass(frozen=True, slots=True)
class MountSample:
    mount: str
    filesystem: str
    # system: holds the system or the home folder. session: a session works on it. Else other.
    role: str
    size_bytes: float | None = None
    free_bytes: float | None = None
    inodes: float | None = None
    inodes_free: float | None = None

    @property
    def in_memory(self) -> bool:
        return self.filesystem == "tmpfs"


@dataclass(frozen=True, slots=True)
class ApplicationSample:
    """One of the largest groups of processes outside all sessions."""

    application: str
    cpu_cores: float | None = None
    memory_bytes: float | None = None
    disk_write_rate: float | None = None


@dataclass(frozen=True, slots=True)
class HostSample:
    """Inside a container, these are the container's limits."""

    cpu_cores: float | None = None
    memory_total_bytes: float | None = None
    memory_available_bytes: float | None = None
    # 0 is normal, 1 the warning level, 2 critical.
    memory_pressure: float | None = None
    swap_total_bytes: float | None = None
    swap_used_bytes: float | None = None
    unattributed_network_bytes: float | None = None
    # Starts of processes too short-lived for any sample to see their owner.
    unattributed_process_starts: float | None = None


@dataclass(frozen=True, slots=True)
class Snapshot:
    # When it was sampled, in Unix seconds. A stalled exporter repeats the same time.
    time: float
    host: HostSample = HostSample()
    sessions: tuple[SessionSample, ...] = ()
    mounts: tuple[MountSample, ...] = ()
    applications: tuple[ApplicationSample, ...] = ()
