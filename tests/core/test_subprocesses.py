import os
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from kairos_core.subprocesses import CannotStartError, run_command
from tests.support.waiting import wait_for


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_gives_the_status_and_both_streams():
    finished = run_command("cat; echo oh >&2; exit 3", timeout=60, stdin=b"x" * 500_000)
    assert (len(finished.stdout), finished.errors) == (500_000, "oh\n")
    assert (finished.ok, finished.ending) == (False, "exited with status 3")


@pytest.mark.parametrize(("keep_end", "kept"), [(False, "1\n2\n3\n4"), (True, "100000\n")])
def test_output_past_the_limit_is_dropped_without_blocking_the_command(keep_end, kept):
    script = "for n in range(100_000): print(n + 1)"
    finished = run_command([sys.executable, "-c", script], timeout=60, limit=7, keep_end=keep_end)
    assert (finished.ok, finished.truncated, finished.output) == (True, True, kept)


def test_a_command_that_never_reads_its_input_still_times_out():
    finished = run_command("exec >&- 2>&-; sleep 600", timeout=0.1, stdin=b"x" * 500_000)
    assert (finished.timed_out, finished.ok) == (True, False)


def test_cancelling_ends_the_children_too_even_in_another_group(tmp_path):
    pids, cancel = tmp_path / "pids", threading.Event()
    escape = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    script = f"exec > {pids}; sleep 600 & echo $!; {sys.executable} -c '{escape}' & wait"

    def cancel_once_started(_):
        wait_for(lambda: pids.exists() and len(pids.read_text().split()) == 2)
        cancel.set()

    assert run_command(script, timeout=60, cancel=cancel, on_start=cancel_once_started).cancelled
    wait_for(lambda: all(is_gone(int(pid)) for pid in pids.read_text().split()))


@pytest.mark.parametrize("leave", [False, True])
def test_a_child_in_the_background_is_not_waited_for(leave):
    finished = run_command("sleep 600 & echo $!", timeout=60, leave_background=leave)
    assert finished.ok
    if leave:
        assert not is_gone(int(finished.output))
        os.kill(int(finished.output), signal.SIGKILL)
    wait_for(lambda: is_gone(int(finished.output)))


def test_a_missing_program_is_named():
    with pytest.raises(CannotStartError, match="no-such-program"):
        run_command(["no-such-program"], timeout=1)


def test_a_shell_command_and_its_children_die_with_a_caller_that_is_killed(tmp_path):
    pids = tmp_path / "pids"
    script = (
        "import sys; from kairos_core.subprocesses import run_command;"
        "run_command(sys.argv[1], timeout=600, stdin=b'begin\\n')"
    )
    command = f"read -r _; sleep 600 & echo $$ $! > {pids}; wait"
    with subprocess.Popen([sys.executable, "-c", script, command]) as caller:
        started = wait_for(lambda: pids.exists() and pids.read_text().split())
        caller.kill()
    wait_for(lambda: all(is_gone(int(pid)) for pid in started))
