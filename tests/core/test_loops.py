import threading

from kairos_core import loops
from kairos_core.loops import Loop
from tests.support.waiting import wait_for


def test_a_sleeping_loop_ticks_when_woken_and_stops_at_once():
    ticks = []
    loop = Loop("test", lambda: ticks.append(1) or 3600)
    loop.start()
    wait_for(lambda: ticks)
    loop.wake()
    wait_for(lambda: len(ticks) == 2)
    assert not loop.stalled
    loop.stop()
    loop.join(60)
    assert "test" not in [thread.name for thread in threading.enumerate()]


def test_a_tick_that_hangs_is_a_stall():
    release = threading.Event()
    loop = Loop("hanging", lambda: release.wait() * 3600, patience=0.05)
    loop.start()
    wait_for(lambda: loop.stalled)
    release.set()
    wait_for(lambda: not loop.stalled)
    loop.stop()


def test_a_loop_outlives_its_failures_and_is_stalled_while_they_last(monkeypatch):
    monkeypatch.setattr(loops, "RETRY_SECONDS", 0.01)
    divisor = [0]
    loop = Loop("failing", lambda: 3600 / divisor[0])
    loop.start()
    wait_for(lambda: loop.stalled)
    divisor[0] = 1
    wait_for(lambda: not loop.stalled)
    loop.stop()
