"""A session starts processes, or holds descriptors or connections, far beyond any build."""

from collections.abc import Iterator

from kairos_core.resources import Resource
from kairos_core.units import format_duration
from kairos_rules.limits import ROUNDING
from kairos_rules.verdicts import UNKNOWN, Condition, SessionCase, Verdict, Words, state_of

COUNTED = {Resource.CPU: "starts", Resource.MEMORY: "descriptors", Resource.NETWORK: "connections"}
# A storm with a short lull in it is still a storm.
_NEARLY_ALL = 0.95


def judge_lasting(case: SessionCase) -> Iterator[Verdict]:
    storm, track = case.settings.unusual_use.storm, case.track
    series, limit, window = (
        (track.process_starts, storm.starts_per_minute, storm.starts_for)
        if case.resource is Resource.CPU
        else (track.connections, storm.connections, storm.connections_for)
    )
    count = series.latest(case.now)
    high = limit * ROUNDING
    lasted = (count or 0) >= high and (
        series.seconds_at(high, case.now - window) >= _NEARLY_ALL * window
    )
    yield _verdict(case, count, limit, lasted, window)


def judge_descriptors(case: SessionCase) -> Iterator[Verdict]:
    count = case.track.sample.descriptors if case.track.sample else None
    limit = case.settings.unusual_use.storm.descriptors
    yield _verdict(case, count, limit, (count or 0) >= limit, None)


def _verdict(
    case: SessionCase, count: float | None, limit: float, fires: bool, window: float | None
) -> Verdict:
    if count is None:
        remark = f"its {COUNTED[case.resource]} are not measured"
        return Verdict("storm", case.resource, UNKNOWN, remark=remark)
    brief = window and count >= limit and not fires
    return Verdict(
        "storm",
        case.resource,
        state_of(fires),
        count,
        limit,
        window,
        remark=f"it has not lasted {format_duration(window or 0)}" if brief else "",
        present=count,
        recovers_below=case.settings.unusual_use.recovery.share * limit,
    )


def counted(resource: Resource, count: float) -> str:
    noun = COUNTED[resource]
    return f"{count:,.0f} " + ("process starts a minute" if noun == "starts" else f"open {noun}")


def describe(verdict: Verdict, name: str) -> Words:
    count = counted(verdict.resource, verdict.value or 0)
    lasted = f" for {format_duration(verdict.window)}" if verdict.window else ""
    return Words(
        f"{name}: {count}",
        f"It has had {count}{lasted}; a storm begins at {verdict.threshold:,.0f}.",
    )


LASTING = Condition("Storm", ("storm",), judge_lasting, describe, (Resource.CPU, Resource.NETWORK))
DESCRIPTORS = Condition(
    "Storm", ("storm",), judge_descriptors, describe, (Resource.MEMORY,), every_sample=True
)
