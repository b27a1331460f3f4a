"""Memory climbs steadily. No ratio sees that: steady growth stays under twice its own mean."""

from collections.abc import Iterator
from statistics import median

from kairos_core.resources import Resource
from kairos_core.settings.unusual_use import Leak
from kairos_core.units import format_duration, format_size
from kairos_rules.limits import ROUNDING
from kairos_rules.series import Series
from kairos_rules.verdicts import CLEAR, FIRING, UNKNOWN, Condition, SessionCase, Verdict, Words

# Levels are kept to seven digits, which is coarse beside a small rise on a large heap.
_PRECISION = 0.9999


def judge(case: SessionCase) -> Iterator[Verdict]:
    rules = case.settings.unusual_use
    leak, series = rules.leak, case.series
    window, climb = leak.span * leak.spans, leak.rise * (leak.spans - 1)
    if not case.thorough and not has_climbed(series, case.now, leak):
        return
    medians: list[float] = []
    for back in range(leak.spans):
        end = case.now - back * leak.span
        intervals = list(series.intervals(max(end - leak.span, case.recovered_at), end))
        if sum(seconds for seconds, _ in intervals) < rules.usuals.enough * leak.span * ROUNDING:
            remark = f"it needs {format_duration(window)} of history"
            yield Verdict("leak", Resource.MEMORY, UNKNOWN, window=window, remark=remark)
            return
        medians.append(median([level for _, level in intervals] or [0.0]))
        if back and medians[-2] - medians[-1] < leak.rise * _PRECISION:
            remark = (
                f"it is not climbing by {format_size(leak.rise)} every {format_duration(leak.span)}"
            )
            yield Verdict(
                "leak", Resource.MEMORY, CLEAR, medians[0], None, leak.span, remark=remark
            )
            return
    last, first = medians[0], medians[-1]
    yield Verdict(
        "leak",
        Resource.MEMORY,
        FIRING,
        last,
        first + climb,
        window,
        first,
        recovers_below=first + rules.recovery.share * climb,
    )


def has_climbed(series: Series, now: float, leak: Leak) -> bool:
    """The quick test, which nearly all memory fails."""
    lowest = series.lowest_since(now - leak.span * leak.spans)
    return not series.levels[-1] - lowest < leak.rise * (leak.spans - 1) * _PRECISION


def describe(verdict: Verdict, name: str) -> Words:
    held = format_size(verdict.value or 0)
    return Words(
        f"{name}: memory keeps climbing, now {held}",
        f"Its memory climbed steadily from {format_size(verdict.usual or 0)} to {held} in"
        f" {format_duration(verdict.window or 0)}.",
    )


CONDITION = Condition("UnusualUse", ("leak",), judge, describe, (Resource.MEMORY,))
