"""A program in a terminal that a test types into."""

import ctypes
import subprocess
import sys
import time
from contextlib import suppress
from uuid import uuid4

import psutil

from tests.support.agents.model import order
from tests.support.tools import program, require
from tests.support.waiting import wait_for

PR_SET_CHILD_SUBREAPER = 36
# Long, since a key that was only slow would count twice.
SECONDS_BEFORE_PRESSING_AGAIN = 10


class Terminal:
    """Has a tmux server of its own, which adopts orphans: even a tool's daemon ends with it."""

    def __init__(self, kairos, command, folder, environment):
        require(sys.platform == "linux", "needs Linux, to end the daemons that agent tools leave")
        self.folder = folder
        self._environment = environment
        address = kairos.root / f"tmux-{uuid4().hex[:6]}"
        self._tmux = [program("tmux"), "-u", "-f", "/dev/null", "-S", str(address)]
        prctl = ctypes.CDLL(None).prctl
        self._server = kairos.spawn(
            [*self._tmux, "-D"],
            env=environment,
            preexec_fn=lambda: prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
        )
        wait_for(lambda: self._control("set", "-g", "remain-on-exit", "on").returncode == 0, "tmux")
        size = ["-x", "200", "-y", "50"]
        start = ["new-session", "-dP", "-F", "#{pane_pid}", *size, "-c", str(folder)]
        self.pid = int(self._control(*start, "env", *map(str, command)).stdout)

    def screen(self):
        return self._control("capture-pane", "-p", "-J").stdout

    def wait_for(self, find, what):
        """Like `wait_for`, but a failure shows the screen."""
        try:
            return wait_for(find, what, seconds=120)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.screen()}") from None

    def wait_to_show(self, text):
        self.wait_for(lambda: text in self.screen(), f"{text!r} on the screen")

    def press(self, *keys):
        self._control("send-keys", *keys)

    def press_until(self, find, what, *keys):
        """The tools drop keys that arrive just as they draw a new screen."""
        again_at = 0

        def found_or_press():
            nonlocal again_at
            if again_at and find():
                return True
            if time.monotonic() > again_at:
                self.press(*keys)
                again_at = time.monotonic() + SECONDS_BEFORE_PRESSING_AGAIN
            return False

        self.wait_for(found_or_press, what)

    def press_to_show(self, text, *keys):
        self.press_until(lambda: text in self.screen(), f"{text!r} on the screen", *keys)

    def say(self, text):
        self.press_to_show(text[:40], "-l", text)
        # The tools take an Enter that closely follows other keys for part of a paste.
        time.sleep(0.7)
        self.press("Enter")

    def run(self, command, verb="RUN"):
        """Has the mock model run a shell command, and waits until it has begun."""
        script = self.folder / f"job-{uuid4().hex[:6]}.sh"
        began = script.with_suffix(".began")
        script.write_text(f": > {began.name}\n{command}\n")
        self.say(order(f"sh {script.name}", verb))
        self.wait_for(began.exists, "the command to begin")

    def keep_busy(self, command=""):
        """Runs a command in a step that lasts until the function returned is called."""
        go = self.folder / f"go-{uuid4().hex[:6]}"
        self.run(f"{command}\nuntil [ -e {go.name} ]; do sleep 0.1; done")
        return go.touch

    def close(self):
        """Kills all that was started in it."""
        started = psutil.Process(self._server.pid).children(recursive=True)
        for process in started:
            with suppress(psutil.Error):
                process.kill()
        wait_for(lambda: all(map(_is_dead, started)), "its processes to end")

    def _control(self, *arguments):
        command = [*self._tmux, "-N", *arguments]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True)


def _is_dead(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
