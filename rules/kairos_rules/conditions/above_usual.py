"""Use in a window is past the floor and far above each of the session's usuals."""

from collections.abc import Iterator

from kairos_core.units import format_number
from kairos_rules.limits import ROUNDING, Window
from kairos_rules.usuals import own_usuals
from kairos_rules.verdicts import (
    CLEAR,
    FIRING,
    Condition,
    SessionCase,
    Verdict,
    Words,
    amount,
    as_observed,
    the_last,
)

# A usual of next to nothing gives a ratio that says nothing.
_LARGEST_RATIO_SHOWN = 1000


def judge(case: SessionCase) -> Iterator[Verdict]:
    for window in case.windows:
        if case.thorough or _stands_out(case, window):
            least, value = case.use_over(window.seconds)
            yield as_observed(_weigh(case, window, least, value), least, window.floor)


def _stands_out(case: SessionCase, window: Window) -> bool:
    """The cheap tests first. Heavy but steady use, the common case, fails on the first usual."""
    rules, (seconds, floor) = case.settings.unusual_use, window
    if case.series.levels[-1] < rules.recovery.share * floor * ROUNDING:
        return False
    least, value = case.use_over(seconds)
    if least < floor * ROUNDING:
        return False
    for usual in own_usuals(case.series, case.now - seconds, rules):
        if value < rules.ratio * usual * ROUNDING:
            return False
    return True


def _weigh(case: SessionCase, window: Window, least: float, value: float) -> Verdict:
    rules, now, seconds = case.settings.unusual_use, case.now, window.seconds
    rule = "above_usual"
    usual = max(own_usuals(case.series, now - seconds, rules), default=None)
    if usual is None:
        rule, usual = "new_session", case.usuals.borrowed(case.track, case.resource, now, seconds)
    by_ratio = rules.ratio * (usual or 0)
    broken = max(window.floor, by_ratio)
    peak = case.peaks(seconds).recurring(now) if rules.recurring_peaks.enabled else 0.0
    threshold = max(broken, rules.recurring_peaks.margin * peak)
    if least < window.floor * ROUNDING:
        remark = f"it is under the floor of {case.resource.describe(window.floor, seconds)}"
    elif value < by_ratio * ROUNDING:
        remark = f"it is under {format_number(rules.ratio)} times its usual"
    elif value < threshold * ROUNDING:
        remark = f"peaks of {case.resource.describe(peak, seconds)} recur, and so are usual"
    elif case.is_blip(seconds, broken):
        remark = "too few of the minutes were high"
    else:
        remark = ""
    return Verdict(
        rule,
        case.resource,
        CLEAR if remark else FIRING,
        value,
        threshold,
        seconds,
        usual,
        remark,
        recovers_below=rules.recovery.share * broken,
    )


def describe(verdict: Verdict, name: str) -> Words:
    noun, use = verdict.resource.noun, amount(verdict, verdict.value)
    measured = f"Its {noun} came to {use} over {the_last(verdict.window)}"
    if verdict.usual is None:
        sentence = f"{measured}, past the floor of {amount(verdict, verdict.threshold)}."
        return Words(f"{name}: {noun} high for a new session", sentence)
    whose = "its usual" if verdict.rule == "above_usual" else "the usual for sessions like it"
    value = verdict.value or 0
    times = (
        f"{format_number(value / verdict.usual)}x"
        if value < verdict.usual * _LARGEST_RATIO_SHOWN
        else "far above"
    )
    sentence = f"{measured}; {whose} is {amount(verdict, verdict.usual)}."
    return Words(f"{name}: {noun} {times} {whose}", sentence)


CONDITION = Condition("UnusualUse", ("above_usual", "new_session"), judge, describe)
