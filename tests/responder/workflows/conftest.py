import pytest

from tests.support.workflows import Bench


@pytest.fixture
def bench(home, clock):
    bench = Bench(home, clock)
    yield bench
    bench.close()
