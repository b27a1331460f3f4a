"""Memory has been under pressure for minutes, with no swap to spare."""

from collections.abc import Iterator

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_core.settings.machine import MemorySettings
from kairos_core.snapshot import HostSample
from kairos_core.units import format_duration, format_size
from kairos_rules.verdicts import Condition, RoomCase, Verdict, Words, state_of

WARNING, CRITICAL = 1, 2
# Pressure that lets up for a sample or two has not gone away.
_NEARLY_ALL = 0.95


def pressure(host: HostSample, memory: MemorySettings) -> float | None:
    """As the system reports it. A trace has only the available share to go by."""
    if host.memory_pressure is not None:
        return host.memory_pressure
    if host.memory_available_bytes is None or not host.memory_total_bytes:
        return None
    share = host.memory_available_bytes / host.memory_total_bytes
    return CRITICAL if share < memory.critical_share else float(share < memory.warning_share)


def swap_is_spent(host: HostSample, memory: MemorySettings) -> bool:
    total = host.swap_total_bytes
    return not total or (host.swap_used_bytes or 0) > memory.swap_share * total


def judge(case: RoomCase) -> Iterator[Verdict]:
    room, memory = case.room, case.settings.machine.memory

    def lasted(seconds: float) -> bool:
        return room.short.between(case.now - seconds, case.now)[0] >= _NEARLY_ALL * seconds

    long = lasted(memory.alert_after)
    severity = Severity.HIGH if long else Severity.MEDIUM
    yield Verdict(
        "memory_short",
        Resource.MEMORY,
        state_of(lasted(memory.short_for)),
        room.free,
        window=memory.alert_after if long else memory.short_for,
        severity=Severity.CRITICAL if (room.critical.latest(case.now) or 0) >= 0.5 else severity,
        present=room.short.latest(case.now),
        recovers_below=0.5,
    )


def describe(verdict: Verdict, _: str) -> Words:
    return Words(
        "Memory short",
        f"Memory has been under pressure for {format_duration(verdict.window or 0)} or more, with"
        f" {format_size(verdict.value or 0)} available and no swap to spare.",
    )


CONDITION = Condition("MemoryShort", ("memory_short",), judge, describe, (Resource.MEMORY,))
