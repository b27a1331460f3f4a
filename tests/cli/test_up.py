import signal
import socket

import psutil
import pytest

from kairos_core.running import find_running
from tests.support.waiting import wait_for


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_everything_cleanly(kairos, stop):
    daemon = kairos.start()
    workers = psutil.Process(daemon.pid).children()
    daemon.send_signal(stop)
    assert daemon.wait(30) == 0
    assert workers
    assert not any(worker.is_running() for worker in workers)
    assert "Traceback" not in kairos.output()


def test_a_second_up_is_one_line_that_names_the_first(kairos):
    daemon = kairos.start()
    [line] = kairos.run("up", status=1).stderr.splitlines()
    assert f"already running at {kairos.url()} (pid {daemon.pid})" in line


def test_a_taken_port_is_one_line_with_the_mend(kairos):
    with socket.create_server(("127.0.0.1", 0)) as other:
        kairos.configure(listen=f"127.0.0.1:{other.getsockname()[1]}")
        [line] = kairos.run("up", status=1).stderr.splitlines()
    assert "the port is taken; set `listen`" in line


def test_bad_settings_at_start_name_the_file_the_key_and_the_mend(kairos):
    kairos.home.settings_file.write_text("listen: 127.0.0.1:0\nsessions:\n  only_undr: [/src]\n")
    [line] = kairos.run("up", status=2).stderr.splitlines()
    assert line.endswith(
        "kairos.yaml:3: sessions.only_undr: unknown key; did you mean 'only_under'?"
    )


def test_it_starts_again_at_once_when_only_the_master_was_killed(kairos):
    daemon = kairos.start()
    daemon.kill()
    daemon.wait()
    # The orphaned worker may give one last answer, so wait for the new daemon by its pid.
    second = kairos.spawn(["kairos", "up"])
    wait_for(lambda: (running := find_running(kairos.home)) and running.pid == second.pid)
    assert kairos.api.get("/healthz")["healthy"]
