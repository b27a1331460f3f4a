"""`kairos run` must be invisible to both its caller and its command."""

import os
import pty
import select
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.installation import KAIROS
from tests.support.sampling import Watch
from tests.support.waiting import wait_for


def test_input_output_arguments_and_status_pass_through(kairos):
    script = 'cat; echo "$@"; echo trouble >&2; yes | head -1; exit 7'

    result = kairos.run("run", "sh", "-c", script, "-", "--help", "--name", input="in\n", status=7)

    assert (result.stdout, result.stderr) == ("in\n--help --name\ny\n", "trouble\n")


@pytest.mark.parametrize(("command", "status"), [("no-such-command", 127), ("/dev/null", 126)])
def test_a_command_that_cannot_run_gives_one_line_and_the_shells_status(kairos, command, status):
    (line,) = kairos.run("run", "--", command, status=status).stderr.splitlines()

    assert line.startswith(f"kairos: cannot run '{command}': ")


def test_signals_reach_the_command_and_its_death_is_passed_on(kairos):
    script = "trap 'echo caught' USR1; echo $KAIROS_SESSION; while :; do sleep 0.05; done"
    wrapper = kairos.session("api", "sh", "-c", script, stdout=subprocess.PIPE, text=True)
    with Watch(kairos) as watch, wrapper.stdout as output:
        assert output.readline().strip() == watch.session("api").id

        wrapper.send_signal(signal.SIGUSR1)
        assert output.readline() == "caught\n"
        wrapper.terminate()
        assert wrapper.wait() == -signal.SIGTERM


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has subreapers")
def test_it_adopts_orphans_and_its_command_does_not_outlive_a_kill(kairos):
    script = "(sleep 600 & echo $!); echo $$; exec sleep 600"
    wrapper = kairos.session("api", "sh", "-c", script, stdout=subprocess.PIPE)
    with wrapper.stdout as output:
        orphan, command = (psutil.Process(int(output.readline())) for _ in range(2))
    assert orphan.ppid() == wrapper.pid

    wrapper.kill()

    def ended():
        try:
            return command.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(ended, "the command to end")


def test_in_a_shell_ctrl_c_arrives_once_and_ctrl_z_and_fg_work(kairos):
    (kairos.root / "agent.py").write_text(
        "import signal, sys\n"
        "caught = []\n"
        "signal.signal(signal.SIGINT, lambda *_: (caught.append(1), print('interrupted')))\n"
        "print('tty', sys.stdin.isatty())\n"
        "print('got', input(), len(caught))\n"
        "sys.exit(5)\n"
    )
    keyboard, terminal = pty.openpty()
    login = "import os; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '--noediting', '-i'])"
    # Not `kairos.spawn`: the shell must be the one to make its Unix session.
    shell = subprocess.Popen(
        [sys.executable, "-IS", "-c", login],
        stdin=terminal,
        env=kairos.environment,
        cwd=kairos.root,
    )
    screen = bytearray()

    def answer(keys, expected):
        def shown():
            if select.select([keyboard], [], [], 0)[0]:
                screen.extend(os.read(keyboard, 4096))
            return expected in screen

        screen.clear()
        os.write(keyboard, keys)
        wait_for(shown, expected)

    try:
        answer(f"{KAIROS} run {sys.executable} -IS agent.py\n".encode(), b"tty True")
        answer(b"\x03", b"interrupted")
        answer(b"\x1a", b"Stopped")
        answer(b"fg; echo status $?\nhello\n", b"status 5")
        assert b"got hello 1" in screen
    finally:
        os.close(keyboard)
        os.close(terminal)
        shell.kill()
        shell.wait()
