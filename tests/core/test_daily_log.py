import logging
import shutil
import time

import pytest

from kairos_core.daily_log import DailyFile, start_logging
from kairos_core.units import DAY
from tests.support.clock import NOON
from tests.support.full_disk import kept_full, small_disk
from tests.support.settings import settings_from

SETTINGS = settings_from("notifications: {log: {keep_for: 3d, max_size: 20kB}}")


@pytest.fixture
def write(home):
    handler = DailyFile(home, lambda: SETTINGS, "up")

    def write(text, at=NOON):
        handler.handle(logging.makeLogRecord({"msg": text, "created": at, "levelname": "INFO"}))

    return write


def files(home):
    return sorted((home.state / "logs").iterdir())


def day(moment):
    return time.strftime("%F", time.localtime(moment))


def test_warnings_also_reach_the_terminal_and_untrusted_text_stays_one_line(
    home, capsys, monkeypatch
):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    monkeypatch.setattr(logging, "raiseExceptions", True)
    start_logging(home, lambda: SETTINGS, "up")
    logging.info("routine")
    logging.warning("alert %s", "a\n12:00:00 INFO forged\x1b[2J\u202e\ud800")
    [terminal] = capsys.readouterr().err.splitlines()
    assert terminal.endswith("alert a 12:00:00 INFO forged?[2J??")
    [path] = files(home)
    assert [line.split()[1] for line in path.read_text().splitlines()] == ["INFO", "WARNING"]


def test_each_day_has_a_file_and_old_ones_go(home, write):
    for number in range(6):
        write("tick", NOON + number * DAY)
    assert [path.name for path in files(home)] == [
        f"up-{day(NOON + number * DAY)}.log" for number in range(2, 6)
    ]


def test_a_flood_stays_within_the_size_and_keeps_its_latest_lines(home, write):
    for number in range(2000):
        write(f"line {number}")
    assert sum(path.stat().st_size for path in files(home)) <= 20_000
    assert files(home)[0].read_text().endswith("line 1999\n")


def test_it_goes_on_after_its_folder_was_deleted(home, write):
    write("before")
    shutil.rmtree(home.state / "logs")
    write("after")
    assert files(home)[0].read_text().endswith("after\n")


def test_a_full_disk_loses_lines_and_says_how_many(home, write):
    with small_disk(home.state, 1):
        with kept_full(home.state):
            write("one")
            write("two")
        write("three")
        assert files(home)[0].read_text().startswith("(2 lines could not be written)\n")
