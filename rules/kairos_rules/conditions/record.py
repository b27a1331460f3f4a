"""A heavy session goes a whole floor past its highest of the week.

One that is already far above the others may have no room left to triple.
"""

from collections.abc import Iterator

from kairos_rules.limits import ROUNDING
from kairos_rules.verdicts import (
    CLEAR,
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
    rules = case.settings.unusual_use
    present = case.series.levels[-1]
    if not (rules.heavy.record and case.is_heavy()):
        if case.thorough:
            yield Verdict("record", case.resource, CLEAR, remark="it is only for heavy sessions")
        return
    for seconds, floor in case.windows:
        if present < floor and not case.thorough:
            continue
        top = case.peaks(seconds).top(case.now)
        threshold = top + floor
        high = threshold * ROUNDING
        if present < high and not case.thorough:
            continue
        least, value = case.use_over(seconds)
        fires = min(least, present) >= high and not case.is_blip(seconds, threshold)
        verdict = Verdict(
            "record",
            case.resource,
            state_of(fires),
            value,
            threshold,
            seconds,
            top,
            "it has not stayed that high" if least >= high and not fires else "",
            recovers_below=top + rules.recovery.share * floor,
        )
        yield as_observed(verdict, least, 0)


def describe(verdict: Verdict, name: str) -> Words:
    noun = verdict.resource.noun
    return Words(
        f"{name}: {noun} far past its highest of the week",
        f"Its {noun} came to {amount(verdict, verdict.value)} over {the_last(verdict.window)};"
        f" its highest in the week before was {amount(verdict, verdict.usual)}.",
    )


CONDITION = Condition("UnusualUse", ("record",), judge, describe)
