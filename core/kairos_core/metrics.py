"""A snapshot as Prometheus metrics, and back again, from one table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from prometheus_client import Metric
from prometheus_client.samples import Sample

from kairos_core.snapshot import ApplicationSample, HostSample, MountSample, SessionSample, Snapshot


@dataclass(frozen=True)
class Series:
    """A name that ends in `_total` is a counter's."""

    name: str
    # The field that it holds; or several, by the value of `split_by`; or none, for an info series.
    holds: str | Mapping[str, str] | None
    help: str
    split_by: str = ""
    # Labels beyond its subject's, each the field of the same name.
    labels: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        return "counter" if self.name.endswith("_total") else "gauge"


@dataclass(frozen=True)
class Subject:
    """What a group of series is about."""

    prefix: str
    # Each is the field of the same name. The first tells one such thing from another.
    labels: tuple[str, ...]
    series: tuple[Series, ...] = field(repr=False)


SESSION = Subject(
    "kairos_session_",
    ("session", "name"),
    (
        Series("info", None, "The session's tool and project.", labels=("tool", "project")),
        Series("shared", "shared", "1 for a daemon that a tool shares between sessions."),
        Series("ended", "ended", "1 when the tool has exited and left processes running."),
        Series("cpu_cores", "cpu_cores", "Cores in use since the sample before."),
        Series("cpu_seconds_total", "cpu_seconds", "CPU time, with that of finished commands."),
        Series("memory_bytes", "memory_bytes", "Memory and swap, with shared pages counted once."),
        Series("memory_peak_bytes", "memory_peak_bytes", "The highest memory of the last minute."),
        Series("disk_write_bytes_per_second", "disk_write_rate", "Writes since the sample before."),
        Series("disk_written_bytes_total", "disk_written_bytes", "Bytes written for a disk."),
        Series(
            "disk_cancelled_bytes_total",
            "disk_cancelled_bytes",
            "Written bytes that were deleted before they reached the disk.",
        ),
        Series("network_bytes_per_second", "network_rate", "Traffic since the sample before."),
        Series(
            "network_bytes_total",
            {"sent": "network_sent_bytes", "received": "network_received_bytes"},
            "Bytes sent and received, loopback left out.",
            split_by="direction",
        ),
        Series("tool_cpu_seconds_total", "tool_cpu_seconds", "CPU time of the tool's own process."),
        Series("tool_memory_bytes", "tool_memory_bytes", "Memory of the tool's own process."),
        Series(
            "tool_written_bytes_total", "tool_written_bytes", "Writes of the tool's own process."
        ),
        Series("processes", "processes", "Running processes."),
        Series(
            "process_starts_total", "process_starts", "Processes started; short ones estimated."
        ),
        Series("descriptors", "descriptors", "Open file descriptors."),
        Series("connections", "connections", "Open TCP connections, loopback left out."),
        Series("temp_bytes", "temp_bytes", "Space in the temp folders that its tool keeps for it."),
    ),
)
HOST = Subject(
    "kairos_host_",
    (),
    (
        Series("cpu_cores", "cpu_cores", "The machine's cores, or the container's limit."),
        Series("memory_total_bytes", "memory_total_bytes", "All memory, or the container's limit."),
        Series("memory_available_bytes", "memory_available_bytes", "Memory free or reclaimable."),
        Series("memory_pressure", "memory_pressure", "0 is normal, 1 a warning, 2 critical."),
        Series("swap_total_bytes", "swap_total_bytes", "The size of swap."),
        Series("swap_used_bytes", "swap_used_bytes", "Swap in use."),
        Series(
            "unattributed_network_bytes_total",
            "unattributed_network_bytes",
            "Traffic charged to no session: other programs', and that of very short connections.",
        ),
        Series(
            "unattributed_process_starts_total",
            "unattributed_process_starts",
            "Processes and threads that no sample saw and no session was charged with.",
        ),
    ),
)
MOUNT = Subject(
    "kairos_host_disk_",
    ("mount",),
    (
        Series(
            "info",
            None,
            "A mount's filesystem, and its role: system, session or other.",
            labels=("filesystem", "role"),
        ),
        Series("size_bytes", "size_bytes", "The mount's capacity."),
        Series("free_bytes", "free_bytes", "The space that a user can still take."),
        Series("inodes", "inodes", "The mount's inodes, where it has a fixed number."),
        Series("inodes_free", "inodes_free", "The inodes that are left."),
    ),
)
APPLICATION = Subject(
    "kairos_host_application_",
    ("application",),
    (
        Series("cpu_cores", "cpu_cores", "Cores used by a large application outside sessions."),
        Series("memory_bytes", "memory_bytes", "Its resident memory, less shared files."),
        Series("disk_write_bytes_per_second", "disk_write_rate", "Its writes, where readable."),
    ),
)
SNAPSHOT = Subject(
    "kairos_", (), (Series("sample_timestamp_seconds", "time", "When the last sample was taken."),)
)
SUBJECTS = (SESSION, HOST, MOUNT, APPLICATION, SNAPSHOT)
_BY_NAME = {s.prefix + series.name: (s, series) for s in SUBJECTS for series in s.series}


def to_metrics(snapshot: Snapshot) -> Iterator[Metric]:
    """What is unknown is left out."""
    about: list[tuple[Subject, Iterable[object]]] = [
        (SESSION, snapshot.sessions),
        (HOST, [snapshot.host]),
        (MOUNT, snapshot.mounts),
        (APPLICATION, snapshot.applications),
        (SNAPSHOT, [snapshot]),
    ]
    for subject, things in about:
        labelled = [(thing, {k: getattr(thing, k) for k in subject.labels}) for thing in things]
        for series in subject.series:
            name = subject.prefix + series.name
            metric = Metric(name.removesuffix("_total"), series.help, series.kind)
            metric.samples = _samples(name, series, labelled)
            if metric.samples:
                yield metric


def _samples(name: str, series: Series, things: list[tuple[Any, dict[str, str]]]) -> list[Sample]:
    if series.holds is None:
        return [
            Sample(name, labels | {label: getattr(thing, label) for label in series.labels}, 1)
            for thing, labels in things
        ]
    parts = {"": series.holds} if isinstance(series.holds, str) else series.holds
    return [
        Sample(name, labels | {series.split_by: part} if part else labels, float(value))
        for thing, labels in things
        for part, held in parts.items()
        if (value := getattr(thing, held)) is not None
    ]


def from_metrics(metrics: Iterable[Metric]) -> Snapshot:
    """Series that are not in the table are passed over."""
    found: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for sample in (sample for metric in metrics for sample in metric.samples):
        if sample.name not in _BY_NAME:
            continue
        (subject, series), labels = _BY_NAME[sample.name], sample.labels
        fields = found[subject.prefix][labels[subject.labels[0]] if subject.labels else ""]
        fields |= {label: labels.get(label, "") for label in (*subject.labels, *series.labels)}
        if isinstance(series.holds, str):
            is_flag = series.holds in ("shared", "ended")
            fields[series.holds] = bool(sample.value) if is_flag else sample.value
        elif series.holds:
            fields[series.holds[labels[series.split_by]]] = sample.value
    return Snapshot(
        found[SNAPSHOT.prefix][""]["time"],
        HostSample(**found[HOST.prefix][""]),
        tuple(SessionSample(**fields) for fields in found[SESSION.prefix].values()),
        tuple(MountSample(**fields) for fields in found[MOUNT.prefix].values()),
        tuple(ApplicationSample(**fields) for fields in found[APPLICATION.prefix].values()),
    )
