import pytest

from tests.support.watching import Watching, path_without_openclaw


@pytest.fixture
def watch(home, clock, monkeypatch):
    """Starts watching. A single watch may be given as keywords."""
    monkeypatch.setenv("PATH", path_without_openclaw())
    started = []

    def start(*watches, **fields):
        started.append(Watching(home, clock, *(watches or [{"id": "w"} | fields])))
        return started[-1]

    yield start
    for watching in started:
        watching.stop()
