"""A day's writes are too many by any standard: sessions that share a fault all look normal."""

from collections.abc import Iterator

from kairos_core.resources import Resource
from kairos_rules.limits import ROUNDING
from kairos_rules.verdicts import Condition, SessionCase, Verdict, Words, amount, state_of, the_last


def judge(case: SessionCase) -> Iterator[Verdict]:
    rules, day = case.settings.unusual_use, case.windows.day.seconds
    written, _ = case.use_over(day)
    threshold = rules.ceiling / day
    fires = written >= threshold * ROUNDING
    if fires or case.thorough:
        yield Verdict(
            "ceiling",
            Resource.DISK,
            state_of(fires),
            written,
            threshold,
            day,
            recovers_below=rules.recovery.share * threshold,
        )


def describe(verdict: Verdict, name: str) -> Words:
    written, when = amount(verdict, verdict.value), the_last(verdict.window)
    return Words(
        f"{name}: wrote {written} in {when}",
        f"It wrote {written} in {when}. More than {amount(verdict, verdict.threshold)} wears the"
        " disk, whatever is usual.",
    )


CONDITION = Condition("UnusualUse", ("ceiling",), judge, describe, (Resource.DISK,))
