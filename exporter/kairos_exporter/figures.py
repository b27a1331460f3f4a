"""A session's totals and members, as the figures of one sample."""

from collections.abc import Collection
from dataclasses import dataclass, field

from kairos_core.snapshot import SessionSample
from kairos_exporter.collectors.peaks import Peaks
from kairos_exporter.tracking.process import Role
from kairos_exporter.tracking.session import TrackedSession

# The figures that are unknown while each subject cannot be measured.
_WRITES = ("disk_write_rate", "disk_written_bytes", "disk_cancelled_bytes", "tool_written_bytes")
_MEMORY = ("memory_bytes", "memory_peak_bytes", "tool_memory_bytes")
_CPU = ("cpu_cores", "cpu_seconds", "tool_cpu_seconds")
_FIGURES_OF = {
    "processes": (*_CPU, *_WRITES, *_MEMORY, "processes", "process_starts", "descriptors"),
    "disk writes": _WRITES,
    "memory": _MEMORY,
    "descriptors": ("descriptors",),
    "network": ("network_rate", "network_sent_bytes", "network_received_bytes", "connections"),
}


@dataclass
class Figures:
    session: TrackedSession
    peaks: Peaks = field(default_factory=Peaks)
    # Its CPU, writes and traffic at the sample before.
    _before: tuple[float, float, float] = (0, 0, 0)

    def sample(
        self, now: float, elapsed: float, unmeasured: Collection[str], **others: float | None
    ) -> SessionSample:
        """With no time elapsed, the rates are unknown."""
        session, info, totals = self.session, self.session.info, self.session.totals
        memory = descriptors = processes = 0.0
        wrapper = Role.WRAPPER
        for process in session.members:
            if process.role is not wrapper and not process.status.zombie:
                memory += process.memory
                descriptors += process.descriptors
                processes += 1
        cpu, written, traffic = self._before
        self._before = totals.cpu, totals.written, totals.sent + totals.received
        figures = {
            "cpu_seconds": totals.cpu,
            "disk_written_bytes": totals.written,
            "disk_cancelled_bytes": totals.cancelled,
            "network_sent_bytes": totals.sent,
            "network_received_bytes": totals.received,
            "memory_bytes": memory,
            "memory_peak_bytes": self.peaks.add(memory, now),
            "tool_cpu_seconds": totals.tool_cpu,
            "tool_memory_bytes": sum([p.memory for p in session.anchors if p.role is not wrapper]),
            "tool_written_bytes": totals.tool_written,
            "processes": processes,
            "process_starts": round(totals.starts),
            "descriptors": descriptors,
            **others,
        }
        if elapsed:
            figures["cpu_cores"] = (totals.cpu - cpu) / elapsed
            figures["disk_write_rate"] = (totals.written - written) / elapsed
            figures["network_rate"] = (self._before[2] - traffic) / elapsed
        for subject in unmeasured:
            figures |= dict.fromkeys(_FIGURES_OF.get(subject, ()))
        ended = info.ended_at is not None
        return SessionSample(
            info.id, info.name, info.tool, info.project, info.shared, ended, **figures
        )
