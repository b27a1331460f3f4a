import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.resources import Resource
from kairos_core.units import HOUR
from kairos_rules.history import History, SessionTrack, Step

# Half hours in a row, each a level or a gap.
HALF_HOURS = st.lists(st.none() | st.integers(0, 10**6), max_size=24).map(lambda rest: [1, *rest])


def track_of(levels):
    track = SessionTrack("api")
    for number, level in enumerate(levels, 1):
        track.record(Step(number * HOUR / 2, HOUR / 2, (None, None, level, None)))
    return track


@given(HALF_HOURS, st.integers(0, 24), st.integers(-1, 13), st.integers(0, 14))
def test_an_outline_made_in_parts_holds_the_use_of_any_whole_hours(levels, split, start, hours):
    history = History()
    history.outline(track_of(levels[:split]))
    history.outline(track_of([None] * split + levels[split:]))

    window = start * HOUR, (start + hours) * HOUR
    expected = track_of(levels).use[Resource.DISK].between(*window)
    assert history.ended["api"].between(Resource.DISK, *window) == pytest.approx(expected)
    assert history.ended["api"].between(Resource.CPU, *window) == (0, 0)
