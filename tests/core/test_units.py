import math
from datetime import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core import units


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("45s", 45), ("6 h", 21600), ("1h30m", 5400), (" 2 Minutes ", 120), (".5d", 43200), ("0", 0)],
)
def test_durations_as_people_type_them(text, seconds):
    assert units.parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("text", "size"), [("2gb", 2e9), ("500 MB", 5e8), ("1 GiB", 2**30), ("1.5T", 1.5e12), ("7", 7)]
)
def test_sizes_as_people_type_them(text, size):
    assert units.parse_size(text) == size


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("23:00", time(23)),
        ("11pm", time(23)),
        ("7:30 A.M.", time(7, 30)),
        ("12am", time(0)),
        ("12 pm", time(12)),
        ("07:00:00", time(7)),
        ("24:00", time(0)),
    ],
)
def test_times_of_day_as_people_type_them(text, expected):
    assert units.parse_time_of_day(text) == expected


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (units.parse_duration, "10"),
        (units.parse_duration, "-5m"),
        (units.parse_duration, "1,5h"),
        (units.parse_duration, "3 months"),
        (units.parse_size, "1,000 MB"),
        (units.parse_time_of_day, "13pm"),
        (units.parse_time_of_day, "1380"),
    ],
)
def test_what_would_be_a_guess_is_refused_with_an_example(parse, text):
    with pytest.raises(ValueError, match="write it"):
        parse(text)


@given(st.integers(1000, 10**15))
def test_a_written_size_reads_back_close(size):
    assert units.parse_size(units.format_size(size)) == pytest.approx(size, rel=0.051)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(1, "1 second"), (60, "1 minute"), (5400, "90 minutes"), (3600, "1 hour"), (3e5, "3 days")],
)
def test_durations_in_words(seconds, text):
    assert units.format_duration(seconds) == text


@pytest.mark.parametrize("parse", [units.parse_duration, units.parse_size])
@given(pieces=st.lists(st.sampled_from([*"019.,-e mhGBi\u0663", "9" * 20, "inf"]), max_size=6))
def test_any_text_is_a_finite_amount_or_is_refused_with_an_example(parse, pieces):
    try:
        outcome = 0 <= parse("".join(pieces)) < math.inf
    except ValueError as error:
        outcome = "write it" in str(error)
    assert outcome


@given(st.times())
def test_a_time_of_day_reads_the_same_on_either_clock(moment):
    typed = (f"{moment:%H:%M}", f"{moment:%I:%M %p}", f"{moment.hour}.{moment:%M}")
    assert {units.parse_time_of_day(text) for text in typed} == {time(moment.hour, moment.minute)}
