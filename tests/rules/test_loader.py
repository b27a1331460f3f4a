"""Reading history back: at a start, and for a session that had ended."""

import pytest

from kairos_core.ask_policy import occasions
from kairos_core.errors import UnavailableError
from kairos_core.resources import Resource
from kairos_core.units import DAY, GB, HOUR, MB, MINUTE
from kairos_rules.store import USE, Store
from tests.support.history import fill_history
from tests.support.rules import Rig


@pytest.fixture
def slow_loading(monkeypatch):
    """Each tick reads one stretch of history."""
    monkeypatch.setattr("kairos_rules.service._LOADING_TURN", 0)


def written(rig, session, span=DAY):
    """Bytes a second in each hour."""
    return rig.rules.chart(Resource.DISK, span, session, round(span / HOUR)).values


def test_a_runaway_is_caught_and_blamed_while_the_history_is_still_loading(
    home, clock, slow_loading
):
    fill_history(home, ["api"], clock.now(), days=0.5)
    rig = Rig(home, clock)
    rig.session("api", disk_write_rate=5 * GB)
    rig.run(50, 5, fill=5 * GB)

    assert [each.session for each in occasions(rig.firing("Runaway")[0])] == ["api"]
    with pytest.raises(UnavailableError, match="still loading"):
        rig.rules.standings()


def test_no_session_is_judged_by_a_part_of_its_history(home, clock, monkeypatch):
    rig = Rig(home, clock)
    rig.session("api", disk_write_rate=4 * MB)
    rig.run(10 * HOUR, 60)
    rig.session("api")
    rig.run(2.1 * HOUR, 60)
    rig.received.clear()

    monkeypatch.setattr("kairos_rules.service._LOADING_TURN", 0)
    rig.session("api", disk_write_rate=4 * MB)
    rig.start()
    rig.run(HOUR, 60)
    assert not rig.firing()


def test_a_restart_reads_back_the_totals_the_gaps_and_the_height_of_a_burst(home, clock):
    rig = Rig(home, clock)
    for rate, minutes in [(1000, 47), (3 * MB, 10), (2000, 33), (None, 7), (5000, 200)]:
        rig.session("api", disk_write_rate=rate)
        rig.run(minutes * MINUTE, 60)
    rig.start()

    values = rig.rules.chart(Resource.DISK, 297 * MINUTE, "api", 297).values
    assert values[47:57] == pytest.approx([3 * MB] * 10)
    # The first sample after a gap only sets the counter.
    assert [n for n, value in enumerate(values) if value is None] == [0, *range(90, 97)]
    assert sum(filter(None, values)) == pytest.approx(46e3 + 30 * MB + 66e3 + 1e6)


@pytest.fixture
def with_ended(home, clock):
    rig = Rig(home, clock)
    rig.session("old", project="shop", disk_write_rate=1.5 * MB)
    rig.run(4 * HOUR, 60)
    del rig.use["old"]
    rig.run(3 * HOUR, 60)
    return rig


@pytest.mark.parametrize("restarted", [False, True])
def test_an_ended_session_keeps_no_track_in_memory_yet_lends_its_usual_and_has_a_chart(
    with_ended, restarted
):
    rig = with_ended
    if restarted:
        rig.start()
    history = rig.rules._evaluator.history
    assert (list(history.sessions), list(history.ended)) == ([], ["old"])

    rig.session("new", project="shop")
    rig.run(2 * MINUTE)
    assert rig.rules.chart(Resource.DISK, HOUR, "new").usual == pytest.approx(1.5 * MB)
    assert written(rig, "old", 7 * HOUR)[:4] == pytest.approx([1.5 * MB] * 4)


@pytest.mark.parametrize("progress", [0, 0.5, 1])
def test_loading_that_fails_part_of_the_way_begins_again(with_ended, monkeypatch, progress):
    rig, read, reads = with_ended, Store._stretch, []

    def held():
        history = rig.rules._evaluator.history
        machine = history.machine.use[Resource.MEMORY].between(0, rig.clock.now())
        return machine, history.ended["old"].between(Resource.DISK, 0, rig.clock.now())

    def read_or_fail(store, table, since, *rest):
        if since < rig.clock.now() - 2.1 * HOUR and table is USE:
            reads.append(since)
            if len(reads) == fatal:
                raise MemoryError
        return read(store, table, since, *rest)

    monkeypatch.setattr(Store, "_stretch", read_or_fail)
    fatal = None
    rig.start()
    expected = held()
    fatal = len(reads) + max(1, round(progress * len(reads)))
    with pytest.raises(MemoryError):
        rig.start()
    rig.rules.tick()
    assert held() == expected


def test_a_session_that_comes_back_has_its_history_again_and_only_once(with_ended):
    rig = with_ended
    rig.session("old", project="shop", disk_write_rate=MB)
    rig.run(HOUR, 60)
    expected = pytest.approx((*[1.5 * MB] * 4, None, None, None, MB))
    assert written(rig, "old", 8 * HOUR) == expected
    assert [each.session for each in rig.rules.recorded()] == ["old"]


def test_an_alert_keeps_its_labels_when_the_daemon_was_away_for_hours(home, clock):
    rig = Rig(home, clock)
    rig.session("api", disk_write_rate=5 * MB)
    rig.run(12 * MINUTE)
    clock.sleep(9 * HOUR)
    rig.start()
    rig.run(2 * MINUTE)
    assert (len(rig.firing()), rig.resolved()) == (1, [])
