"""A session's memory was well above its usual at a moment when the machine was short of it."""

from collections.abc import Iterator

from kairos_core.alerts import Severity
from kairos_core.resources import Resource
from kairos_core.units import format_size
from kairos_rules.limits import ROUNDING
from kairos_rules.verdicts import CLEAR, Condition, SessionCase, Verdict, Words, state_of, the_last


def judge(case: SessionCase) -> Iterator[Verdict]:
    rules, window = case.settings.unusual_use, case.windows.short.seconds
    start, present = case.now - window, case.series.latest(case.now)
    since = max(start, case.recovered_at)
    peak = max((s.memory_bytes for s in case.track.squeezes if s.time > since), default=None)
    if peak is None:
        remark = f"the machine was not short of memory in {the_last(window)}"
        yield Verdict("memory_jump", Resource.MEMORY, CLEAR, remark=remark, present=present)
        return
    usual = case.usuals.usual(case.track, Resource.MEMORY, case.now, window)
    if usual is None:
        usual = case.series.mean(start - rules.usuals.recent, start)
    threshold = (usual or 0) + rules.memory_jump
    yield Verdict(
        "memory_jump",
        Resource.MEMORY,
        state_of(peak >= threshold * ROUNDING),
        peak,
        threshold,
        window,
        usual,
        severity=Severity.HIGH,
        present=present,
        recovers_below=(usual or 0) + rules.recovery.share * rules.memory_jump,
    )


def describe(verdict: Verdict, name: str) -> Words:
    peak = format_size(verdict.value or 0)
    usual = "" if verdict.usual is None else f"; its usual is {format_size(verdict.usual)}"
    return Words(
        f"{name}: memory jumped to {peak}",
        f"It held {peak} while the machine was short of memory{usual}.",
    )


CONDITION = Condition("MemoryJump", ("memory_jump",), judge, describe, (Resource.MEMORY,))
