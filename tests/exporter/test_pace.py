from itertools import pairwise

import pytest

from kairos_core.settings.model import Settings
from kairos_core.units import GB
from kairos_exporter.pace import Pace

ON = Settings(brake="pause")
# The brake's own measurement, and what it takes for the alert to reach it.
BRAKING_SECONDS = 2


def samples(settings, available, until):
    pace, now = Pace(), 0.0
    while now < until:
        yield now
        now += pace.interval(settings, now, available(now))


@pytest.mark.parametrize("lasts", [60, 80, 100, 150, 600])
def test_wherever_the_samples_fall_a_memory_runaway_can_be_braked_with_a_third_left(lasts):
    for began in (10 + tenths / 10 for tenths in range(50)):

        def left(now, began=began):
            return min(1, 1 - (now - began) / lasts)

        times = samples(ON, lambda now: 8 * GB * left(now), 2 * lasts)
        reported = next(now for now in times if left(now) <= 1 - ON.machine.runaway.memory_share)

        assert left(reported + BRAKING_SECONDS) >= 1 / 3


@pytest.mark.parametrize(
    ("settings", "available"),
    [
        (Settings(), lambda now: 8 * GB * (1 - now / 60)),
        (ON, lambda now: 8 * GB - now * GB / 100),
        (ON, lambda now: None),
    ],
)
def test_with_the_brake_off_or_memory_to_spare_no_sample_comes_early(settings, available):
    assert list(samples(settings, available, 50)) == list(range(0, 50, 5))


def test_the_usual_interval_returns_once_the_fall_has_stopped():
    times = samples(ON, lambda now: 8 * GB if now < 5 else GB, 25)

    assert [b - a for a, b in pairwise(times)] == [5, 1, 1, 1, 1, 1, 5, 5]
