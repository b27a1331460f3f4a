"""The geometry of charts and sparklines. The templates turn it into SVG.

Positions are percentages of the plot, from its top left corner, so that a chart stretches to any
width while its text keeps its size.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import groupby, takewhile

from kairos_core.insight import Chart
from kairos_core.units import DAY, HOUR, MINUTE

Values = Sequence[float | None]

TICK_STEPS = (
    *(count * MINUTE for count in (1, 2, 5, 10, 30)),
    *(count * HOUR for count in (1, 2, 4, 12, 24)),
)
MOST_TICKS = 7


@dataclass(frozen=True)
class Trace:
    """SVG paths: the line, and the area under it."""

    line: str
    area: str


@dataclass(frozen=True)
class Mark:
    at: float
    label: str


@dataclass(frozen=True)
class Guide:
    """A level drawn across the plot."""

    kind: str
    label: str
    # None when it lies far above the use, and is only named.
    y: float | None


@dataclass(frozen=True)
class Plot:
    trace: Trace
    # Where nothing is known, as left edge and width.
    gaps: list[tuple[float, float]]
    levels: list[Mark]
    times: list[Mark]
    guides: list[Guide]
    asks: list[Mark]
    # What to say of each point, under the pointer.
    readings: list[str]
    peak: str
    # Each point is a mean over this many seconds.
    spacing: float


def trace(values: Values, top: float) -> Trace:
    """The line breaks at every unknown value."""
    step = 100 / max(len(values) - 1, 1)
    line, area = [], []
    for first, run in _runs(values, known=True):
        points = " ".join(
            f"{place * step:.4g},{100 - 100 * min((value or 0) / top, 1):.3g}"
            for place, value in enumerate(run, first)
        )
        # With round caps, `h0` makes a lone point a dot.
        line.append(f"M{points}h0")
        area.append(f"M{first * step:.4g},100 {points}V100z")
    return Trace("".join(line), "".join(area))


def sparkline(values: Values, threshold: float) -> Trace:
    """Scaled against the threshold too, so that an idle session's noise lies flat."""
    return trace(values, max([threshold / 4, *filter(None, values)]) or 1)


def plot(
    chart: Chart,
    describe: Callable[[float], str],
    zone: tzinfo,
    asks: Sequence[Mark] = (),
    threshold_name: str = "threshold",
    ceiling: float | None = None,
) -> Plot | None:
    """None when nothing at all is known. `ceiling` fixes the top, as the memory's size does."""
    known = [value for value in chart.values if value is not None]
    if not known or len(chart.times) < 2:
        return None
    start, end = chart.times[0], chart.times[-1]
    highest = max(*known, chart.usual or 0)
    # A threshold far above the use would press the line flat.
    if chart.threshold and (chart.threshold <= 20 * highest or not highest):
        highest = max(highest, chart.threshold)
    highest = max(highest, ceiling or 0) or 1
    step = _round_step(highest / 4)
    top = highest if ceiling else step * math.ceil(highest * 1.02 / step)

    def x(moment: float) -> float:
        return round(100 * min((moment - start) / (end - start), 1), 2)

    def y(level: float) -> float:
        return round(100 - 100 * level / top, 2)

    named = (("usual", "usual", chart.usual), ("threshold", threshold_name, chart.threshold))
    clock = "%a %H:%M" if end - start > DAY / 2 else "%H:%M"
    return Plot(
        trace=trace(chart.values, top),
        gaps=list(_gaps(chart.values)),
        levels=[
            Mark(y(n * step), describe(n * step) if n else "0")
            for n in range(int(top / step + 1e-9) + 1)
        ],
        times=[Mark(x(moment), label) for moment, label in _ticks(start, end, zone)],
        guides=[
            Guide(kind, f"{name} {describe(level)}", y(level) if level <= top else None)
            for kind, name, level in named
            if level is not None
        ],
        asks=[Mark(x(ask.at), ask.label) for ask in asks if ask.at >= start],
        readings=[
            f"{datetime.fromtimestamp(moment, zone):{clock}} · "
            + ("not measured" if value is None else describe(value))
            for moment, value in zip(chart.times, chart.values, strict=True)
        ],
        peak=describe(max(known)),
        spacing=chart.times[1] - start,
    )


def recorded_span(chart: Chart, span: float, step: float) -> float:
    """A young history gets a shorter span, or it would be a dot at the right edge."""
    unknown = len(list(takewhile(lambda value: value is None, chart.values)))
    recorded = span * (1 - (unknown - 1) / len(chart.values))
    return min(span, max(recorded, 5 * step, 2 * MINUTE))


def _runs(values: Values, known: bool) -> Iterator[tuple[int, Values]]:
    first = 0
    for is_known, group in groupby(values, lambda value: value is not None):
        run = list(group)
        if is_known == known:
            yield first, run
        first += len(run)


def _gaps(values: Values) -> Iterator[tuple[float, float]]:
    step = 100 / (len(values) - 1)
    for first, run in _runs(values, known=False):
        # The time before the first measurement is left blank: nothing was missed then.
        if first:
            left, right = (first - 1) * step, min(100, (first + len(run)) * step)
            yield round(left, 2), round(right - left, 2)


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20, ... that is no less."""
    power = 10.0 ** math.floor(math.log10(max(least, 0.01)))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _ticks(start: float, end: float, zone: tzinfo) -> Iterator[tuple[float, str]]:
    """Round times on the wall clock, clear of both edges."""
    span = end - start
    step = next((s for s in TICK_STEPS if span / s <= MOST_TICKS), TICK_STEPS[-1])
    tick = datetime.fromtimestamp(start, zone).replace(minute=0, second=0, microsecond=0)
    tick = tick.replace(hour=0) if step > HOUR else tick
    while (moment := tick.timestamp()) < end - span / 40:
        if moment > start + span / 40:
            yield moment, f"{tick:%H:%M}" if tick.hour or tick.minute else f"{tick:%a} {tick.day}"
        tick += timedelta(seconds=step)
