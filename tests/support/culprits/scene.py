"""Real sessions and what they leave, staged around the `kairos` fixture."""

import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from kairos_core.agents.claude_code.recognise import slug_of
from kairos_core.clock import Clock
from kairos_core.settings.store import load_settings
from kairos_core.signals import send, standing
from kairos_exporter.inspection.inspector import LocalInspector
from kairos_exporter.sampler import Sampler
from tests.support.waiting import wait_for

HERE = Path(__file__).parent


def is_paused(pid):
    return standing(pid).paused


def has_ended(pid):
    return standing(pid) is None


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


class Scene:
    def __init__(self, kairos):
        self.kairos = kairos
        self._orphans = []
        self._samplers = []

    def load(self, name, *arguments):
        """A command line for one of `loads`, whose process goes by this name."""
        program = self.kairos.root / "bin" / name
        program.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError):
            program.symlink_to(os.path.realpath(sys.executable))
        return [str(program), "-IS", str(HERE / "loads.py"), *map(str, arguments)]

    def agent(self, project, **options):
        return Agent(self, self.kairos.project(project), **options)

    def temp_folder(self, project, conversation=None, base=None):
        base = base or self.kairos.environment["TMPDIR"]
        name = conversation or str(uuid.uuid4())
        return Path(base, f"claude-{os.getuid()}", slug_of(str(project)), name)

    def old_temp_folder(self, project, size=10_000):
        """That of a session which ended before Kairos ever ran."""
        folder = self.temp_folder(project)
        (folder / "tasks").mkdir(parents=True)
        (folder / "tasks" / "old.output").write_bytes(os.urandom(size))
        return folder

    def repository(self, name):
        """With one commit, which its remote has."""
        folder = self.kairos.project(name)
        git(folder, "init", "--quiet")
        git(folder, "commit", "--quiet", "--allow-empty", "--message", "Begin")
        git(folder, "update-ref", "refs/remotes/origin/main", "HEAD")
        return folder

    def worktree(self, repository, place):
        git(repository, "worktree", "add", "--quiet", "--detach", str(repository / place))
        return (repository / place).resolve()

    def inspector(self):
        """In this process, and sampled once."""
        settings = load_settings(self.kairos.home)
        self.sampler = Sampler(self.kairos.home, lambda: settings, Clock(), read_only=True)
        self._samplers.append(self.sampler)
        self.sampler.sample()
        return LocalInspector(self.sampler, lambda: settings)

    def alert(self, name, holding=""):
        """Waits for the daemon to have this alert, with these words in it."""

        def found():
            alerts = self.kairos.api.get_all("/api/v1/alerts")
            named = (alert for alert in alerts if alert["labels"]["alertname"] == name)
            return next((a for a in named if holding in " ".join(a["annotations"].values())), None)

        return wait_for(found, f"the alert {name} with {holding!r}")

    def adopt(self, pid):
        """Has a process that will outlive its parent killed when the test ends."""
        if found := standing(pid):
            self._orphans.append((pid, found.start))
        return pid

    def close(self):
        for pid, start in self._orphans:
            if (found := standing(pid)) and found.start == start:
                with suppress(psutil.Error):
                    self._orphans += [
                        (child.pid, now.start)
                        for child in psutil.Process(pid).children()
                        if (now := standing(child.pid))
                    ]
                send(pid, start, signal.SIGKILL)
        for sampler in self._samplers:
            sampler.close()


class Agent:
    def __init__(self, scene, project, base=None, prefix=()):
        self._scene = scene
        self.project = project
        self.conversation = str(uuid.uuid4())
        self.temp_folder = scene.temp_folder(project, self.conversation, base)
        self._socket = scene.kairos.root / f"{self.conversation[:8]}.sock"
        script = [sys.executable, "-IS", HERE / "stand_in.py"]
        self._process = scene.kairos.spawn(
            [*prefix, *script, self.conversation, self.temp_folder, self._socket],
            cwd=project,
            env=scene.kairos.environment | ({"CLAUDE_CODE_TMPDIR": str(base)} if base else {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.pid = int(self._process.stdout.readline())

    def run(self, *command):
        """Starts it as a background task, and returns its pid."""
        return self._scene.adopt(self._request([str(word) for word in command]))

    def load(self, name, *arguments):
        return self.run(*self._scene.load(name, *arguments))

    def leak(self, rate, most):
        """In the tool's own process."""
        self._request(["leak", rate, most])

    def end(self):
        self._process.communicate()

    def message(self, holding=""):
        """Waits for a message with these words in it."""
        inbox = self._socket.with_suffix(".inbox")

        def found():
            lines = inbox.read_text().split("\n")[:-1] if inbox.exists() else []
            texts = (json.loads(line)["message"]["content"] for line in lines)
            return next((text for text in texts if holding in text), None)

        return wait_for(found, f"a message to the session with {holding!r}")

    def _request(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())
