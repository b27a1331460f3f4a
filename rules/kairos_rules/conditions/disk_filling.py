"""Free space falls far faster than usual, and will reach the floor within hours."""

from collections.abc import Iterator

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_core.text import printable
from kairos_core.units import format_size
from kairos_rules.conditions import disk_low
from kairos_rules.limits import disk_floor, real_amount
from kairos_rules.usuals import own_usuals
from kairos_rules.verdicts import Condition, RoomCase, Verdict, Words, amount, state_of, the_last


def judge(case: RoomCase) -> Iterator[Verdict]:
    room, machine, rules = case.room, case.settings.machine, case.settings.unusual_use
    disk, window = machine.disk, machine.disk.pace_window
    pace, severity = disk_low.pace(case), disk_low.severity(case)
    to_floor = (room.free - disk_floor(room.size, disk)) / disk.filling_within
    threshold = max(to_floor, real_amount(room.size, machine) / window)
    recovers_below = rules.recovery.share * threshold
    usual = None
    if pace >= threshold and (usuals := list(own_usuals(room.fall, case.now - window, rules))):
        # The longest, since the shorter ones soon hold a slow fill itself.
        usual = max(0.0, usuals[-1])
        if severity is not Severity.CRITICAL:
            threshold = max(threshold, disk.filling_ratio * usual)
    # Free space moves in fits and starts, so the present rate is taken over a few steps.
    present = room.fall.mean(case.now - machine.recovery / 2, case.now)
    yield Verdict(
        "disk_filling",
        Resource.DISK,
        state_of(pace >= threshold and (present or 0) >= recovers_below),
        pace,
        threshold,
        window,
        usual,
        severity=severity,
        present=present,
        recovers_below=recovers_below,
        seconds_left=disk_low.seconds_left(case),
    )


def describe(verdict: Verdict, mount: str) -> Words:
    free = (verdict.value or 0) * (verdict.seconds_left or 0)
    return Words(
        "Disk filling",
        f"{printable(mount)} lost {amount(verdict, verdict.value)} in {the_last(verdict.window)}"
        f" and has {format_size(free)} free.{disk_low.time_left(verdict)}",
    )


CONDITION = Condition("DiskFilling", ("disk_filling",), judge, describe, (Resource.DISK,))
