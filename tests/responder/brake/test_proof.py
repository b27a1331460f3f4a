import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.growth import Growth, Taker
from kairos_core.signals import Target
from kairos_core.units import GB, MB, MINUTE
from kairos_responder.brake.proof import culprits

HORIZON = 30 * MINUTE


def taker(pid, rate, taken=100 * GB, spared=""):
    return Taker(Target(pid, 1, "dd", "s1", "api", spared=spared), rate * MB, taken)


def chosen(fall, *takers, free=100 * GB, excused=()):
    return [t.process.pid for t in culprits(Growth(free, fall * MB, takers), HORIZON, excused)]


@pytest.mark.parametrize(
    ("expected", "fall", "takers"),
    [
        pytest.param([1], 470, [taker(1, 460), taker(2, 10)], id="beside ordinary work"),
        pytest.param([1, 2], 460, [taker(1, 230), taker(2, 230)], id="two alike"),
        pytest.param([1], 150, [taker(1, 110), taker(2, 40)], id="the rest is bearable"),
        pytest.param([], 50, [taker(1, 50)], id="the disk would last"),
        pytest.param([], 0, [taker(1, 500)], id="it deletes as it goes"),
        pytest.param([], 500, [taker(1, 100)], id="an outsider is the cause"),
        pytest.param([], 200, [taker(1, 200, taken=5 * GB)], id="a download that has just begun"),
        pytest.param([], 500, [taker(1, 400, spared="Docker"), taker(2, 100)], id="Docker"),
    ],
)
def test_only_what_is_proven_and_needed_is_chosen(expected, fall, takers):
    assert chosen(fall, *takers) == expected


def test_no_one_else_pays_for_a_process_that_was_resumed():
    assert chosen(500, taker(1, 400), taker(2, 100), excused={(1, 1)}) == []


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=12))
def test_without_any_one_of_the_chosen_the_runaway_would_go_on(rates):
    rates.sort(reverse=True)
    pids = chosen(sum(rates), *(taker(pid, rate) for pid, rate in enumerate(rates)))

    rest = sum(rates) - sum(rates[pid] for pid in pids)
    assert all((rest + rates[pid]) * MB > 100 * GB / HORIZON for pid in pids)
