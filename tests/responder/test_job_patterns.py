from types import SimpleNamespace

from kairos_core.readings import Reading
from kairos_core.units import DAY, HOUR
from kairos_responder.job_patterns import pattern_advice
from tests.support.clock import NOON
from tests.support.settings import settings_from

MIDNIGHT = NOON - 12 * HOUR


def advice(zone="UTC", **failures):
    readings = [Reading("jobs", {"job": name}, NOON, failed_at=at) for name, at in failures.items()]
    settings = settings_from(f"quiet_hours: {{timezone: {zone}}}")
    return pattern_advice(SimpleNamespace(readings=lambda: readings), settings, NOON)


def nightly(hour, nights=3, ending=0):
    return tuple(MIDNIGHT - (ending + night) * DAY + hour * HOUR for night in range(nights))


def test_jobs_that_fail_in_the_same_hours_are_to_be_staggered():
    assert advice(sync=nightly(3.1), backup=nightly(2.9), mail=nightly(6, nights=4)) == [
        "Jobs backup and sync failed between 02:00 and 04:00 on 3 days of the past week."
        " Stagger their schedules.",
        "Job mail failed between 06:00 and 07:00 on 4 days of the past week."
        " Stagger it from whatever else runs then.",
    ]


def test_the_hours_are_the_users_and_may_cross_midnight():
    [line] = advice("America/New_York", a=nightly(4.5), b=nightly(5.5))
    assert "between 23:00 and 01:00 on 3 days" in line


def test_two_nights_a_mended_job_and_one_that_always_fails_are_no_pattern():
    hourly = tuple(NOON - hours * HOUR for hours in range(100))
    assert advice(twice=nightly(3, nights=2), mended=nightly(3, ending=1), broken=hourly) == []
