import subprocess
from types import SimpleNamespace

import pytest

from kairos_core.alerts import Severity
from kairos_core.growth import Growth, Taker
from kairos_core.pauses import resume, still_paused
from kairos_core.signals import Target, standing
from kairos_core.units import GB, HOUR
from kairos_responder.brake.feature import Brake
from tests.support.responder import DescribedMachine, an_alert, make_context
from tests.support.settings import settings_from
from tests.support.waiting import wait_for

RUNAWAY = {"source": "kairos", "host": "here", "rule": "runaway", "resource": "disk", "mount": "/"}


class Flooded(DescribedMachine):
    def growth(self, resource, mount=""):
        return Growth(10 * GB, GB, (Taker(self.writer, GB, 10 * GB),))


@pytest.fixture
def braking(home, clock):
    """Sets a brake on a machine where a real process is said to be running away."""

    def build(brake="pause", **labels):
        settings = settings_from(f"host: here\nbrake: {brake}")
        machine = Flooded()
        machine.writer = Target(process.pid, standing(process.pid).start, 'x"<y>', "s1", "api")
        context = make_context(home, clock, lambda: settings, machine)
        context.episodes.receive([an_alert("Runaway", "critical", **RUNAWAY | labels)])
        told = SimpleNamespace(human=[], session=[], episodes=context.episodes, pid=process.pid)
        teller = SimpleNamespace(tell=told.human.append)
        return Brake(context, teller, lambda *message: told.session.append(message)), told

    with subprocess.Popen(["sleep", "600"]) as process:
        yield build
        process.kill()


def test_a_pause_is_told_to_the_human_the_session_and_the_alert(braking, home):
    brake, told = braking()

    brake.tick()

    wait_for(lambda: still_paused(home))
    [notice], [(session, text)] = told.human, told.session
    assert notice.severity is Severity.CRITICAL
    assert "`kairos resume s1`" in notice.body
    assert (session, f'"x\'(y)" (pid {told.pid})' in text) == ("s1", True)
    assert told.episodes.firing()[0].notes["brake"] == notice.body
    assert next(brake.collect()).samples[0].value == 1


def test_what_was_resumed_is_not_paused_again_in_the_same_runaway(braking, home):
    brake, told = braking()
    brake.tick()
    resume(home, wait_for(lambda: still_paused(home))[0])

    brake.tick()

    assert len(told.human) == 1
    assert list((home.state / "paused").iterdir()) == []


@pytest.mark.parametrize(
    "difference",
    [{"brake": ""}, {"host": "other"}, {"source": "prometheus"}, {"rule": "disk_filling"}],
    ids=str,
)
def test_it_rests_by_default_and_for_any_other_alert(braking, home, difference):
    brake, told = braking(**difference)

    assert brake.tick() == HOUR
    assert told.human == []
    assert not (home.state / "paused").exists()
