"""A heavy session's CPU sits for hours at a level that it seldom holds.

Work comes and goes; a process that is stuck burns the same amount all the time. Beside a heavy
session's builds, one more core is under every ratio and every peak.
"""

from collections.abc import Iterator

from kairos_core.resources import Resource
from kairos_core.units import format_duration
from kairos_rules.verdicts import CLEAR, FIRING, Condition, SessionCase, Verdict, Words, amount


def judge(case: SessionCase) -> Iterator[Verdict]:
    rules, series = case.settings.unusual_use, case.series
    heavy, floor = rules.heavy, case.windows.hour.floor
    window, start = heavy.stuck_for, case.now - heavy.stuck_for
    lowest = series.lowest_since(start)
    if lowest < floor * (1 - heavy.stuck_band) and not case.thorough:
        return
    level, _ = case.use_over(window) if heavy.stuck else (0.0, 0.0)
    low, high = level * (1 - heavy.stuck_band), level * (1 + heavy.stuck_band)
    if level < floor or lowest < low or series.highest_since(start) > high:
        remark = "it is not holding one high level"
    elif not case.is_heavy():
        remark = "it is only for heavy sessions"
    elif _is_familiar(case, start, low, high):
        remark = "it often runs at this level"
    else:
        usual = series.mean(start - rules.usuals.week, start)
        limit = rules.recovery.share * low
        yield Verdict(
            "stuck", Resource.CPU, FIRING, level, low, window, usual, recovers_below=limit
        )
        return
    if case.thorough:
        yield Verdict("stuck", Resource.CPU, CLEAR, window=window, remark=remark)


def _is_familiar(case: SessionCase, before: float, low: float, high: float) -> bool:
    rules = case.settings.unusual_use
    start = before - rules.usuals.week
    enough = rules.heavy.stuck_seldom * case.series.between(start, before)[1]
    return case.series.stays_within(low, high, start, before, enough)


def describe(verdict: Verdict, name: str) -> Words:
    level = amount(verdict, verdict.value)
    return Words(
        f"{name}: CPU stuck at {level}",
        f"Its CPU has held steady at {level} for {format_duration(verdict.window or 0)}, which it"
        " seldom does. A process may be spinning.",
    )


CONDITION = Condition("UnusualUse", ("stuck",), judge, describe, (Resource.CPU,))
