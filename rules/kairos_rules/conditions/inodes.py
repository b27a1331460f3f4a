"""A mount is running out of inodes, perhaps with bytes to spare."""

from collections.abc import Iterator

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_core.text import printable
from kairos_rules.verdicts import Condition, RoomCase, Verdict, Words, state_of


def judge(case: RoomCase) -> Iterator[Verdict]:
    mount, machine = case.room.mount, case.settings.machine
    # Filesystems that make inodes as they need them report none.
    if mount is None or not mount.inodes or mount.inodes_free is None:
        return
    free, floor = mount.inodes_free, machine.inodes.floor_share * mount.inodes
    critical = free < machine.inodes.critical_share * mount.inodes
    needed = mount.role != "other" or mount.in_memory
    yield Verdict(
        "inodes",
        Resource.DISK,
        state_of(free < floor),
        free,
        floor,
        severity=Severity.CRITICAL if critical and needed else Severity.MEDIUM,
        present=floor * (1 + machine.disk.clear_margin) - free,
        recovers_below=0.0,
    )


def describe(verdict: Verdict, mount: str) -> Words:
    return Words(
        "Inodes running out",
        f"{printable(mount)} has room for only {verdict.value:,.0f} more files, however small.",
        "`du --inodes -x` (on a Mac, `find -x`) shows which folder holds the most.",
    )


CONDITION = Condition("Inodes", ("inodes",), judge, describe, (Resource.DISK,))
