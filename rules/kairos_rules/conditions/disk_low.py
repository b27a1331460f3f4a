"""Free space is under the mount's floor."""

from collections.abc import Iterator

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_core.text import printable
from kairos_core.units import DAY, format_duration, format_size
from kairos_rules.limits import disk_floor, real_amount
from kairos_rules.verdicts import Condition, RoomCase, Verdict, Words, state_of


def judge(case: RoomCase) -> Iterator[Verdict]:
    room, disk = case.room, case.settings.machine.disk
    floor = disk_floor(room.size, disk)
    yield Verdict(
        "disk_low",
        Resource.DISK,
        state_of(room.free < floor),
        room.free,
        floor,
        severity=severity(case),
        # What is missing from a margin above the floor.
        present=floor * (1 + disk.clear_margin) - room.free,
        recovers_below=0.0,
        seconds_left=seconds_left(case),
    )


def pace(case: RoomCase) -> float:
    """The last hour's fall, in bytes a second. A few busy minutes are not taken for an hour."""
    window = case.settings.machine.disk.pace_window
    fall, seen = case.room.fall.between(case.now - window, case.now)
    return fall / (seen if seen >= window / 2 else window)


def is_falling(case: RoomCase) -> bool:
    machine = case.settings.machine
    return pace(case) * machine.disk.pace_window >= real_amount(case.room.size, machine)


def is_bystander(case: RoomCase) -> bool:
    """Such as a full backup disk: nothing here depends on it, and nothing is filling it."""
    mount = case.room.mount
    return mount is not None and mount.role == "other" and not is_falling(case)


def seconds_left(case: RoomCase) -> float | None:
    falling = pace(case)
    return case.room.free / falling if falling > 0 else None


def severity(case: RoomCase) -> Severity:
    room, disk = case.room, case.settings.machine.disk
    left = seconds_left(case)
    critical = room.free < disk.critical_share * disk_floor(room.size, disk) or (
        left is not None and left < disk.critical_within
    )
    return Severity.CRITICAL if critical and not is_bystander(case) else Severity.MEDIUM


def time_left(verdict: Verdict) -> str:
    left = verdict.seconds_left
    return (
        f" At this pace it is full in {format_duration(left)}." if left and left < 2 * DAY else ""
    )


def describe(verdict: Verdict, mount: str) -> Words:
    return Words(
        "Disk low",
        f"{printable(mount)} has {format_size(verdict.value or 0)} free; its floor is"
        f" {format_size(verdict.threshold or 0)}.{time_left(verdict)}",
    )


CONDITION = Condition("DiskLow", ("disk_low",), judge, describe, (Resource.DISK,))
