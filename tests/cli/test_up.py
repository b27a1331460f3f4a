import os
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest

from kairos_cli.daemon.worker import CONNECTIONS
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
    kairos.home.settings_file.write_text("nonsense: 1")
    (kairos.home.state / "settings-last-good.json").unlink()
    worker_of(daemon).kill()
    wait_for(lambda: "the worker ended with status 1" in kairos.output())
    kairos.configure()
    assert kairos.api.get("/healthz")["healthy"]
    assert kairos.output().count("Kairos is running") == 1


def test_a_first_worker_that_cannot_start_ends_it_with_one_line(kairos):
    with closing(sqlite3.connect(kairos.home.state / "responder.db")) as database:
        database.execute("PRAGMA user_version=999")
    [line] = kairos.run("up", status=1).stderr.splitlines()
    assert "written by a newer Kairos" in line


def test_a_master_that_cannot_fork_tries_again(kairos):
    program = """if True:
        import errno, os, sys
        from kairos_cli.__main__ import main
        fork = os.fork
        def fail_once():
            os.fork = fork
            raise OSError(errno.EAGAIN, "no process left")
        os.fork = fail_once
        main()
    """
    daemon = kairos.spawn([sys.executable, "-c", program, "up"], stderr=subprocess.PIPE, text=True)
    assert "cannot start a worker (no process left)" in daemon.stderr.readline()
    assert kairos.api.get("/healthz")["healthy"]


def test_a_hung_worker_is_replaced(kairos):
    daemon = kairos.start()
    frozen = worker_of(daemon)
    frozen.suspend()
    # What the master's own timer sends, after each minute with no heartbeat.
    wait_for(lambda: not frozen.is_running() or daemon.send_signal(signal.SIGALRM))
    assert kairos.api.get("/healthz")["healthy"]
    assert worker_of(daemon) != frozen
    assert "the worker hung; starting another" in kairos.output()


def test_a_job_that_was_suspended_for_minutes_keeps_its_worker(kairos):
    daemon = kairos.start()
    worker = worker_of(daemon)
    os.killpg(daemon.pid, signal.SIGSTOP)
    # The master's timer runs out meanwhile.
    daemon.send_signal(signal.SIGALRM)
    os.killpg(daemon.pid, signal.SIGCONT)
    assert psutil.wait_procs([worker], timeout=1) == ([], [worker])


def test_the_master_holds_no_library(kairos):
    master = psutil.Process(kairos.start().pid)
    assert master.memory_info().rss < worker_of(master).memory_info().rss / 3
    assert master.num_threads() == 1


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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets another process's limits")
def test_workers_that_find_no_descriptor_are_replaced_until_one_does(kairos):
    daemon = kairos.start()
    master = psutil.Process(daemon.pid)
    limits = master.rlimit(psutil.RLIMIT_NOFILE)
    master.rlimit(psutil.RLIMIT_NOFILE, (3, limits[1]))
    worker_of(daemon).kill()
    wait_for(lambda: "ended with status 1; starting another" in kairos.output())
    master.rlimit(psutil.RLIMIT_NOFILE, limits)
    assert kairos.api.get("/healthz")["healthy"]
    assert "Too many open files" in kairos.output()
    assert "Traceback" not in kairos.output()


def test_a_hangup_replaces_the_worker(kairos):
    daemon = kairos.start()
    first = worker_of(daemon)
    daemon.send_signal(signal.SIGHUP)
    wait_for(lambda: not first.is_running())
    assert kairos.api.get("/healthz")["healthy"]
    assert worker_of(daemon) != first


def test_it_replaces_a_worker_when_started_with_sigchld_ignored(kairos):
    daemon = kairos.spawn(
        ["kairos", "up"], preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    )
    wait_for(lambda: find_running(kairos.home))
    assert kairos.api.get("/healthz")["healthy"]
    first = worker_of(daemon)
    first.kill()
    wait_for(lambda: not first.is_running())
    assert kairos.api.get("/healthz")["healthy"]


def test_closed_standard_streams_send_no_output_into_its_own_files(kairos):
    kairos.spawn(["sh", "-c", "exec kairos up <&- >&- 2>&-"])
    wait_for(lambda: find_running(kairos.home))
    assert kairos.api.get("/healthz")["healthy"]
    assert {lock.read_text() for lock in kairos.home.state.glob("run/*.lock")} == {""}
