import pytest

from tests.support.notifier import Desk
from tests.support.receiver import Receiver


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def desk(home, clock, receiver):
    """At noon UTC, with the default quiet hours in that zone and one channel, `ops`."""
    return Desk(home, clock, receiver)
