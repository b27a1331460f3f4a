import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_rules.series import Series

# Minutes in a row, each a level or a gap.
MINUTES = st.lists(st.none() | st.integers(0, 10**6), min_size=1, max_size=120)


def series_of(minutes):
    series = Series()
    for number, level in enumerate(minutes, 1):
        if level is not None:
            series.add(60 * number, 60, level)
    return series


@given(MINUTES, st.integers(0, 130), st.integers(0, 130))
def test_a_window_holds_exactly_the_minutes_observed_in_it(minutes, start, length):
    inside = [level for level in minutes[start : start + length] if level is not None]
    found = series_of(minutes).between(60 * start, 60 * (start + length))
    assert found == pytest.approx((60 * sum(inside), 60 * len(inside)))


@given(MINUTES, st.sampled_from([0, 10**7]))
def test_thinning_keeps_the_total_and_every_gap(minutes, quiet):
    series, end = series_of(minutes), 60 * len(minutes)
    before = series.between(0, end)
    series.thin(end, 300, 1200, quiet)
    series.merge_quiet(end, 3600, quiet)

    assert series.between(0, end) == before
    for number, level in enumerate(minutes):
        assert (series.mean(60 * number, 60 * number + 60) is None) == (level is None)


@given(MINUTES, st.integers(0, 120))
def test_a_series_takes_over_what_came_before_it(minutes, split):
    whole, later = series_of(minutes), series_of([None] * split + minutes[split:])
    later.prepend(series_of(minutes[:split]))

    for number in range(len(minutes) + 1):
        assert later.between(0, 60 * number) == pytest.approx(whole.between(0, 60 * number))


@given(st.integers(10, 20))
def test_thinning_keeps_the_height_of_a_burst_wherever_it_falls(onset):
    series = series_of([0] * onset + [7] * 10 + [0] * 60)
    series.thin(3600, 300, 1200, quiet=1)

    assert len(series.ends) < 45
    assert series.largest_total(600, 0, 3600) == pytest.approx(7 * 600)
