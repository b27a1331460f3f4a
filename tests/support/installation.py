"""The real `kairos` command, with a throwaway HOME and blind to sessions outside `projects`."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from kairos_core.client import Client
from kairos_core.errors import KairosError
from kairos_core.files import write_whole
from kairos_core.home import Home
from kairos_core.running import find_running
from tests.support.settings import merged
from tests.support.waiting import wait_for

KAIROS = str(Path(sys.executable).with_name("kairos"))


class Installation:
    def __init__(self, root):
        self.root = root
        self.user_home = root / "home"
        self.projects = root / "projects"
        self.home = Home(root / "kairos", root / "kairos")
        for folder in (self.user_home, self.projects, self.home.state, root / "tmp"):
            folder.mkdir()
        self.environment = {
            "PATH": f"{Path(KAIROS).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.user_home),
            "KAIROS_HOME": str(self.home.state),
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
        }
        if sys.platform == "darwin":
            self._silence_the_desktop()
        self.api = Client(self.home)
        self.settings = {}
        self._started = []
        any_port = "127.0.0.1:0"
        self.configure(
            listen=any_port,
            parts={"exporter": any_port, "rules": any_port},
            sample_interval="0.5s",
            sessions={"only_under": [str(self.projects)]},
        )

    def configure(self, **changes):
        self.settings = merged(self.settings, changes)
        write_whole(self.home.settings_file, yaml.safe_dump(self.settings))

    def project(self, name):
        folder = self.projects / name
        folder.mkdir(exist_ok=True)
        return folder

    def run(self, *arguments, status=0, **options):
        """Runs a command to its end, and checks its exit status unless that is None."""
        options = {"env": self.environment, "cwd": self.root, "timeout": 120} | options
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        result = subprocess.run([KAIROS, *arguments], capture_output=True, text=True, **options)
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def spawn(self, command, **options):
        """Starts any program; it and its process group are killed when the test ends."""
        defaults = {"env": self.environment, "cwd": self.root, "stdin": subprocess.DEVNULL}
        process = subprocess.Popen(command, start_new_session=True, **defaults | options)
        self._started.append(process)
        return process

    def session(self, name, *command, **options):
        """Starts a command under `kairos run`, in a project of the same name."""
        argv = [KAIROS, "run", "--name", name, "--", *command]
        return self.spawn(argv, cwd=self.project(name), **options)

    def start(self, part="up", *arguments):
        """Starts the daemon, or one part, and waits until it answers."""
        with self._log(part).open("a") as log:
            process = self.spawn([KAIROS, part, *arguments], stdout=log, stderr=subprocess.STDOUT)
        client = Client(self.home, "responder" if part == "up" else part)

        def answers():
            assert process.poll() is None, self.output(part)
            with suppress(KairosError):
                return client.get("/healthz")

        wait_for(answers, f"`kairos {part}` to answer")
        return process

    def kill(self, process):
        """kill -9, for a process started here and everything in its group."""
        # A process that has been waited for no longer owns its pid.
        if process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def output(self, part="up"):
        return self._log(part).read_text()

    def url(self, part="responder"):
        return find_running(self.home, part).url

    def token(self, name="token"):
        return (self.home.state / name).read_text().strip()

    def close(self):
        for process in (p for p in self._started if p.returncode is None):
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
            self.kill(process)
        for log in self.root.glob("*.out"):
            # pytest shows this only for a test that failed.
            print(f"--- {log.name}\n{log.read_text(errors='replace')[-5000:]}")

    def _silence_the_desktop(self):
        """Elsewhere the desktop is reached through a variable, which tests do not pass on."""
        folder = self.root / "silent"
        folder.mkdir()
        for name in ("osascript", "terminal-notifier"):
            (folder / name).symlink_to("/usr/bin/true")
        self.environment["PATH"] = f"{folder}{os.pathsep}{self.environment['PATH']}"

    def _log(self, part):
        return self.root / f"{part}.out"
