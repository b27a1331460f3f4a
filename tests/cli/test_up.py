import signal
import socket
import sys
from contextlib import ExitStack

import psutil
import pytest

from kairos_cli.daemon.server import CONNECTIONS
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


def worker_of(daemon):
    [worker] = psutil.Process(daemon.pid).children()
    return worker


def test_a_new_worker_that_cannot_start_is_tried_again(kairos):
    daemon = kairos.start()
    lock = kairos.home.state / "run/rules.loops"
    lock.unlink()
    lock.mkdir()
    worker_of(daemon).kill()
    wait_for(lambda: "the new worker cannot start" in kairos.output())
    lock.rmdir()
    assert kairos.api.get("/healthz")["healthy"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets another process's limits")
def test_a_master_that_cannot_start_a_worker_tries_again(kairos):
    daemon = kairos.start()
    master = psutil.Process(daemon.pid)
    limits = master.rlimit(psutil.RLIMIT_NOFILE)
    master.rlimit(psutil.RLIMIT_NOFILE, (3, limits[1]))
    worker_of(daemon).kill()
    wait_for(lambda: "cannot start a worker (Too many open files)" in kairos.output())
    master.rlimit(psutil.RLIMIT_NOFILE, limits)
    assert kairos.api.get("/healthz")["healthy"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets another process's limits")
def test_more_connections_than_descriptors_do_not_kill_the_worker(kairos):
    worker = worker_of(kairos.start())
    worker.rlimit(psutil.RLIMIT_NOFILE, (256, 256))
    address = find_running(kairos.home).address
    with ExitStack() as connections:
        for _ in range(300):
            connections.enter_context(socket.create_connection((address.host, address.port)))
        wait_for(lambda: worker.num_fds() > CONNECTIONS)
    assert kairos.api.get("/healthz")["healthy"]
    assert worker.is_running()


def test_gunicorns_signals_leave_one_master_and_one_worker(kairos):
    daemon = kairos.start()
    first = worker_of(daemon)
    for number in (signal.SIGTTIN, signal.SIGUSR2, signal.SIGHUP):
        daemon.send_signal(number)
    wait_for(lambda: not first.is_running())
    assert kairos.api.get("/healthz")["healthy"]
    assert len(psutil.Process(daemon.pid).children()) == 1
    assert "already running" not in kairos.output()
