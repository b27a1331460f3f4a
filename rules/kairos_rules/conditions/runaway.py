"""A burst has taken much of what was free, is still going, and would soon take the rest."""

from collections.abc import Iterator, Sequence

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_core.settings.machine import RunawaySettings
from kairos_core.text import printable
from kairos_core.units import format_duration, format_size
from kairos_rules.limits import ROUNDING
from kairos_rules.verdicts import CLEAR, FIRING, Condition, RoomCase, Verdict, Words

# A burst that has slowed to less than this share of its pace is over, though the figure wobbles.
_STILL_GOING = 0.2
# A burst begins once this share of it has been taken.
_ONSET = 0.02


def judge(case: RoomCase) -> Iterator[Verdict]:
    room, runaway = case.room, case.settings.machine.runaway
    recent = room.recent
    if len(recent.times) < 2:
        return
    (before, now), (was_free, free) = recent.times[-2:], recent.free[-2:]
    pace = (was_free - free) / (now - before)
    verdict = Verdict("runaway", room.resource, CLEAR, present=pace)
    if pace <= 0 or free > pace * runaway.within:
        yield verdict
        return
    began, free_then = _beginning(list(zip(recent.times, recent.free, strict=True)), runaway)
    taken, seconds = free_then - free, now - began
    share = runaway.disk_share if room.resource is Resource.DISK else runaway.memory_share
    if (
        taken < share * free_then * ROUNDING
        or seconds < runaway.lasts
        or pace < _STILL_GOING * taken / seconds
    ):
        yield verdict
        return
    yield verdict._replace(
        state=FIRING,
        value=taken / seconds,
        threshold=free / runaway.within,
        window=seconds,
        remark=format_size(free),
        severity=Severity.CRITICAL,
        recovers_below=_STILL_GOING * taken / seconds,
        seconds_left=free / max(pace, taken / seconds),
    )


def _beginning(
    samples: Sequence[tuple[float, float]], runaway: RunawaySettings
) -> tuple[float, float]:
    """When the burst began, and what was free then: after the last lull."""
    free = samples[-1][1]
    slowest = free / runaway.within / 2
    first = len(samples) - 1
    for index in range(first - 1, -1, -1):
        (then, free_then), (later, free_later) = samples[index], samples[first]
        if free_then - free_later > slowest * (later - then):
            first = index
        elif later - then >= runaway.pause:
            break
    free_then = samples[first][1]
    untouched = free_then - _ONSET * (free_then - free)
    return max(time for time, each in samples[first:-1] if each >= untouched), free_then


def describe(verdict: Verdict, place: str) -> Words:
    memory = verdict.resource is Resource.MEMORY
    seconds = verdict.window or 0
    taken = format_size((verdict.value or 0) * seconds)
    return Words(
        "Memory running away" if memory else "Disk filling fast",
        f"{taken} of {'memory' if memory else printable(place)} went in {format_duration(seconds)}."
        f" At this pace the last {verdict.remark} goes in"
        f" {format_duration(verdict.seconds_left or 0)}.",
    )


CONDITION = Condition("Runaway", ("runaway",), judge, describe, every_sample=True)
