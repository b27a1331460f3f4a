"""While a disk is low, the temp folder that a tool keeps for one session is a large share."""

from collections.abc import Iterator

from kairos_core.resources import Resource
from kairos_core.units import format_size
from kairos_rules.limits import disk_floor
from kairos_rules.verdicts import UNKNOWN, Condition, SessionCase, Verdict, Words, state_of


def judge(case: SessionCase) -> Iterator[Verdict]:
    rules, sample = case.settings.unusual_use, case.track.sample
    if sample is None or sample.temp_bytes is None:
        yield Verdict("temp_folder", Resource.DISK, UNKNOWN, remark="no temp folder was measured")
        return
    low_floors = [
        floor
        for room in case.history.rooms.values()
        if room.mount and room.mount.role != "other" and room.seen_at >= case.now
        if room.free < (floor := disk_floor(room.size, case.settings.machine.disk))
    ]
    large = rules.temp_folder
    threshold = max(large.size, large.floor_share * min(low_floors, default=0))
    yield Verdict(
        "temp_folder",
        Resource.DISK,
        state_of(bool(low_floors) and sample.temp_bytes >= threshold),
        sample.temp_bytes,
        threshold,
        remark="" if low_floors else "no disk is low",
        present=sample.temp_bytes if low_floors else 0.0,
        recovers_below=rules.recovery.share * threshold,
    )


def describe(verdict: Verdict, name: str) -> Words:
    held = format_size(verdict.value or 0)
    return Words(
        f"{name} holds {held} in its temp folder",
        f"The disk is low, and the temp folder that its tool keeps for it holds {held}.",
    )


CONDITION = Condition("TempFolder", ("temp_folder",), judge, describe, (Resource.DISK,))
