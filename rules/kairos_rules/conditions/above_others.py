"""A session's day is far above the other sessions' days, however usual that is for it."""

from collections.abc import Iterator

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


def describe(verdict: Verdict, name: str) -> Words:
    noun = verdict.resource.noun
    return Words(
        f"{name}: {noun} far above the other sessions",
        f"Its {noun} came to {amount(verdict, verdict.value)} over {the_last(verdict.window)};"
        f" the other sessions' median is {amount(verdict, verdict.usual)}.",
    )


CONDITION = Condition("UnusualUse", ("above_others",), judge, describe)
