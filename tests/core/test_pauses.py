import os
import signal
import struct
import subprocess
from dataclasses import replace

import psutil
import pytest

from kairos_core import pauses, signals
from kairos_core.errors import KairosError
from kairos_core.pauses import describe_pauses, forget_ended, pause, resume, still_paused
from kairos_core.signals import Target, send, standing
from tests.support.waiting import wait_for


@pytest.fixture
def sleeper():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


class LibprocOverPsutil:
    """Answers as macOS would, for a real process."""

    def bsd_info(self, pid):
        try:
            process = psutil.Process(pid)
            state = {psutil.STATUS_STOPPED: 4, psutil.STATUS_ZOMBIE: 5}.get(process.status(), 2)
        except psutil.NoSuchProcess:
            return b""
        return struct.pack("<4xI112xQQ", state, 1_700_000_000, pid)


@pytest.fixture(params=["native", "as on macOS"])
def target(request, sleeper, monkeypatch):
    if request.param == "as on macOS":
        monkeypatch.setattr(signals, "_from_proc", signals._from_libproc)
        monkeypatch.setattr("kairos_core.libproc.Libproc", LibprocOverPsutil)
        monkeypatch.delattr(os, "pidfd_open", raising=False)
    return Target(sleeper.pid, standing(sleeper.pid).start, "sleep", "s1", "my api/v2")


def test_a_process_that_merely_has_the_pid_is_not_signalled(sleeper, target):
    assert not send(target.pid, target.start - 1, signal.SIGKILL)
    assert send(target.pid, target.start, signal.SIGTERM)
    assert sleeper.wait() == -signal.SIGTERM


def test_an_ended_process_is_gone_whether_or_not_it_was_waited_for(sleeper, target):
    sleeper.kill()
    wait_for(lambda: standing(target.pid) is None)
    assert not send(target.pid, target.start, signal.SIGCONT)
    sleeper.wait()
    assert not send(target.pid, target.start, signal.SIGCONT)


def test_a_pause_is_listed_until_it_is_resumed(home, target):
    assert pause(home, target, "brake")

    [paused] = wait_for(lambda: still_paused(home))
    assert (paused.pid, paused.session, paused.by) == (target.pid, "s1", "brake")
    assert f"kill -CONT {target.pid}" in describe_pauses([paused])
    assert resume(home, paused)
    assert not standing(target.pid).paused
    assert list((home.state / "paused").iterdir()) == []


def test_a_crash_straight_after_the_signal_does_not_lose_the_pause(home, target, monkeypatch):
    recorded = []

    def look_then_send(*arguments):
        recorded.extend((home.state / "paused").iterdir())
        return send(*arguments)

    monkeypatch.setattr(pauses, "send", look_then_send)
    pause(home, target, "brake")

    assert len(recorded) == 1


def test_nothing_is_paused_that_cannot_be_recorded(home, target):
    (home.state / "paused").touch()

    with pytest.raises(KairosError, match="cannot record the pause"):
        pause(home, target, "brake")
    assert not standing(target.pid).paused


def test_what_someone_else_continued_and_stray_files_are_not_listed(home, target):
    pause(home, target, "user")
    wait_for(lambda: still_paused(home))
    (home.state / "paused" / ".DS_Store").touch()

    os.kill(target.pid, signal.SIGCONT)

    assert still_paused(home) == []


def test_records_of_ended_processes_are_pruned(home, sleeper, target):
    pause(home, target, "user")
    sleeper.kill()
    sleeper.wait()

    assert not pause(home, replace(target, start=1), "user")
    forget_ended(home)
    assert list((home.state / "paused").iterdir()) == []
