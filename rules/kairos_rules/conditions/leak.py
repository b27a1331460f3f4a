"""Memory climbs steadily. No ratio sees that: steady growth stays under twice its own mean."""

from collections.abc import Iterator
from statistics import median

from kairos_core.resources import Resource
from kairos_core.settings.unusual_use import Leak
from kairos_core.units import format_duration, format_size
from kairos_rules.limits import ROUNDING
from kairos_rules.series import Series
from kairos_rules.verdicts import CLEAR, UNKNOWN, Condition, SessionCase, Verdict, Words, state_of

# Levels are kept to seven digits, which is coarse beside a small rise on a large heap.
_PRECISION = 0.9999


def judge(case: SessionCase) -> Iterator[Verdict]:
    rules = case.settings.unusual_use
    leak = rules.leak
    if not case.thorough and not has_climbed(case.series, case.now, leak):
        return
    window, climb = leak.span * leak.spans, leak.rise * (leak.spans - 1)
    medians, known = _climbing_medians(case)
    if len(medians) < leak.spans:
        remark = (
            f"it is not climbing by {format_size(leak.rise)} every {format_duration(leak.span)}"
            if known
            else f"it needs {format_duration(window)} of history"
        )
        state = CLEAR if known else UNKNOWN
        yield Verdict("leak", Resource.MEMORY, state, window=window, remark=remark)
        return
    last, first = medians[0], medians[leak.spans - 1]
    remark = ""
    # Work that often takes this much is let climb for twice as long.
    if rules.recurring_peaks.enabled and len(medians) < 2 * leak.spans:
        peak = case.peaks(case.windows.short.seconds).recurring(case.now)
        if last < rules.recurring_peaks.margin * peak:
            remark = f"it is climbing, but peaks of {format_size(peak)} recur"
    yield Verdict(
        "leak",
        Resource.MEMORY,
        state_of(not remark),
        last,
        first + climb,
        window,
        first,
        remark,
        recovers_below=first + rules.recovery.share * climb,
    )


def _climbing_medians(case: SessionCase) -> tuple[list[float], bool]:
    """Latest first, for as far back as each is above the one before; False if history ran out."""
    rules = case.settings.unusual_use
    leak = rules.leak
    medians: list[float] = []
    for back in range(2 * leak.spans):
        end = case.now - back * leak.span
        start = max(end - leak.span, case.recovered_at)
        levels = case.series.levels_between(start, end)
        enough = rules.usuals.enough * leak.span * ROUNDING
        if not levels or case.series.between(start, end)[1] < enough:
            return medians, False
        level = median(levels)
        if medians and medians[-1] - level < leak.rise * _PRECISION:
            break
        medians.append(level)
    return medians, True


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
