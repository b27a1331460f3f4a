"""A session's day is far above the other sessions' days, however usual that is for it."""

from collections.abc import Iterator

from kairos_core.resources import Resource
from kairos_core.units import format_number
from kairos_rules.limits import ROUNDING
from kairos_rules.verdicts import (
    UNKNOWN,
    Condition,
    SessionCase,
    Verdict,
    Words,
    amount,
    as_observed,
    state_of,
    the_last,
)


def judge(case: SessionCase) -> Iterator[Verdict]:
    rules, (day, floor) = case.settings.unusual_use, case.windows.day
    least, value = case.use_over(day)
    if least < floor * ROUNDING and not case.thorough:
        return
    others = case.usuals.others_day(case.track, case.resource, case.now)
    if others is None:
        remark = "no other session has enough history"
        yield Verdict("above_others", case.resource, UNKNOWN, window=day, remark=remark)
        return
    threshold = max(floor, rules.others_ratio * others)
    remark = ""
    if least < floor * ROUNDING:
        remark = f"it is under the floor of {case.resource.describe(floor, day)}"
    elif value < threshold * ROUNDING:
        remark = f"it is under {format_number(rules.others_ratio)} times the other sessions'"
    elif _is_habit(case, value, threshold):
        remark = "such days are its habit, which has had its alert"
    if remark and not case.thorough:
        return
    verdict = Verdict(
        "above_others",
        case.resource,
        state_of(not remark),
        value,
        threshold,
        day,
        others,
        remark,
        recovers_below=rules.recovery.share * threshold,
    )
    yield as_observed(verdict, least, floor)


def _is_habit(case: SessionCase, value: float, threshold: float) -> bool:
    """Heavy days with pauses between them are one use, and not a new one after each pause."""
    rules, day = case.settings.unusual_use, case.windows.day.seconds
    if not (case.recovered_at and rules.heavy.habit):
        return False
    yesterday = case.now - day
    # What is written stays on the disk, so writing that begins again after a day's rest is news.
    span = rules.usuals.recent if case.resource is Resource.DISK else rules.usuals.week
    earlier = case.peaks(day).highest(yesterday - span, max(yesterday, case.recovered_at))
    return earlier >= rules.recovery.share * threshold and value < rules.ratio * earlier


def describe(verdict: Verdict, name: str) -> Words:
    noun = verdict.resource.noun
    return Words(
        f"{name}: {noun} far above the other sessions",
        f"Its {noun} came to {amount(verdict, verdict.value)} over {the_last(verdict.window)};"
        f" the other sessions' median is {amount(verdict, verdict.usual)}.",
    )


CONDITION = Condition("UnusualUse", ("above_others",), judge, describe)
