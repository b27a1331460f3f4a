import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.insight import Chart
from kairos_core.units import DAY, HOUR, WEEK, format_size
from kairos_responder.pages.drawing import Mark, plot, recorded_span, trace
from tests.support.clock import NOON

LEVELS = st.none() | st.floats(0, 1e15)


def chart(values, span=HOUR, end=NOON, **levels):
    step = span / (len(values) - 1)
    return Chart(tuple(end - span + n * step for n in range(len(values))), tuple(values), **levels)


def test_the_line_breaks_at_a_gap_and_never_falls_to_zero():
    assert trace([1, 1, None, None, 2], top=2).line == "M0,50 25,50h0M100,0h0"
    assert plot(chart([1, 1, None, None, 2]), str, UTC).gaps == [(25, 75)]


def test_a_young_history_gets_a_shorter_span():
    assert recorded_span(chart([None] * 51 + [1] * 9), HOUR, 60) == pytest.approx(600)
    assert recorded_span(chart([1, None, 1]), HOUR, 60) == HOUR


def test_nothing_known_is_no_plot():
    assert plot(chart([None, None]), str, UTC) is None


def test_the_usual_the_threshold_and_the_asks_are_placed():
    asks = [Mark(NOON - HOUR / 4, "in view"), Mark(NOON - DAY, "before it")]
    drawn = plot(chart([10, 70], usual=20, threshold=60), format_size, UTC, asks)
    assert [(g.label, g.y) for g in drawn.guides] == [("usual 20 B", 75), ("threshold 60 B", 25)]
    assert drawn.asks == [Mark(75, "in view")]


def test_a_threshold_far_above_is_named_but_does_not_flatten_the_line():
    drawn = plot(chart([1, 3], threshold=1e6), format_size, UTC)
    assert [(g.label, g.y) for g in drawn.guides] == [("threshold 1 MB", None)]
    assert drawn.levels[-1].label == "4 B"


def test_days_are_marked_at_midnight_across_a_change_of_the_clocks():
    zone = ZoneInfo("Europe/Berlin")
    end = datetime(2027, 3, 31, 12, tzinfo=zone).timestamp()
    labels = [mark.label for mark in plot(chart([1, 1], WEEK, end), str, zone).times]
    assert labels == ["Thu 25", "Fri 26", "Sat 27", "Sun 28", "Mon 29", "Tue 30", "Wed 31"]


@given(st.lists(LEVELS, min_size=2), LEVELS, LEVELS, st.sampled_from([HOUR, DAY, WEEK]))
def test_whatever_the_values_all_is_drawn_inside_the_plot(values, usual, threshold, span):
    if drawn := plot(chart(values, span, usual=usual, threshold=threshold), format_size, UTC):
        places = [float(n) for n in re.split("[Mh, ]", drawn.trace.line) if n]
        places += [mark.at for mark in drawn.levels + drawn.times]
        places += [guide.y or 0 for guide in drawn.guides]
        assert all(0 <= place <= 100 for place in places)
        assert 2 <= len(drawn.levels) <= 7
