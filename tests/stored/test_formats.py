"""What an earlier Kairos stored opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from kairos_core.resources import Resource
from kairos_core.units import DAY
from kairos_rules.service import Rules
from tests.support.clock import NOON, FakeClock
from tests.support.fast_forward import FastDaemon


# A folder holds dumps of one format. Once that is released, it is never edited.
@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("format-*")), ids=lambda folder: folder.name
)
def test_stored_state_opens_whole(home, folder):
    for dump in folder.glob("*.sql"):
        with closing(sqlite3.connect(home.state / f"{dump.stem}.db")) as database:
            database.executescript(dump.read_text())
    daemon = FastDaemon(
        home, FakeClock(NOON + 3600), host="laptop", notifications={"enabled": False}
    )
    assert [e.alert.name for e in daemon.episodes.firing()] == ["WatcherFailed"]
    daemon.step()
    # The watch is no longer in the settings, which only its stored lease can lead the rules to say.
    assert daemon.episodes.firing() == []

    [ask] = daemon.desk.reports()
    assert (ask.name, ask.state, ask.reply) == ("api", "answered", "removed the cache")
    assert "disk writes" in daemon.episodes.get(ask.alert).alert.title
    rules = next(feature for feature in daemon.wiring.features if isinstance(feature, Rules))
    assert max(filter(None, rules.chart(Resource.DISK, DAY, ask.session).values)) > 1e6
    assert [
        check.finding
        for f in daemon.wiring.features
        for check in f.checks()
        if check.area == "Storage"
    ] == [f"in {home.state}"] * 2
