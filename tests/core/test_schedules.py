from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from kairos_core.schedules import parse_schedule

NEW_YORK = ZoneInfo("America/New_York")


def upcoming(text, start, count):
    moment, schedule = datetime.fromisoformat(start).timestamp(), parse_schedule(text)
    moments = [moment := schedule.next_after(moment, NEW_YORK) for _ in range(count)]
    earlier = list(islice(schedule.times_before(moment + 1, NEW_YORK), count))
    assert earlier == moments[::-1]
    return [f"{datetime.fromtimestamp(at, NEW_YORK):%d %H:%M}" for at in moments]


def test_a_daily_job_runs_once_in_the_repeated_hour():
    assert upcoming("30 1 * * *", "2027-11-06T12:00Z", 2) == ["07 01:30", "08 01:30"]


def test_a_job_in_the_skipped_hour_runs_right_after_it():
    assert upcoming("30 2 * * *", "2027-03-13T12:00Z", 2) == ["14 03:00", "15 02:30"]


def test_shorthands_are_those_of_crontab():
    assert parse_schedule(" @Daily ").next_after(1, UTC) == 86400


@pytest.mark.parametrize("text", ["", "3am", "0 25 * * *", "0 0 31 2 *", "@reboot", "* * * *"])
def test_a_bad_schedule_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match=r"like '0 3 \* \* \*'"):
        parse_schedule(text)
