import pytest

from tests.support.asks import Office


@pytest.fixture
def office(home, clock):
    return Office(home, clock)
