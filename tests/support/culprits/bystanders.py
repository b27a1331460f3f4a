"""Seeded rounds of real sessions among look-alikes.

It runs as pid 1 of a pid namespace of its own, where it can choose the next pid. Every process is
a `sleep` in the same folder. Bystanders block all signals, so that any which is sent them shows.
"""

import json
import os
import random
import signal
import subprocess
import sys
import time
import uuid
from collections import Counter
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import psutil

from kairos_cli.commands import leftovers, signals
from kairos_core.clock import Clock
from kairos_core.home import Home
from kairos_core.settings.store import load_settings
from kairos_core.signals import standing
from kairos_exporter.inspection.inspector import LocalInspector
from kairos_exporter.sampler import Sampler

# A start time is counted in hundredths of a second, and pids cannot really come round in one.
TICK = 0.011
LAST_PID = Path("/proc/sys/kernel/ns_last_pid")


def spawn(folder, script, markers=None, pid=None, deaf=False, alone=False):
    """Returns its pid, and those that its script prints. It has become `sleep` by then."""
    reading, writing = os.pipe()
    os.chdir(folder)
    newest = LAST_PID.read_text()
    if pid:
        time.sleep(TICK)
        LAST_PID.write_text(str(pid - 1))
    started = os.posix_spawn(
        # Unlike some shells, env leaves the signal mask as it is.
        "/usr/bin/env",
        ["env", "sh", "-c", f"{script} exec sleep 99 >&-"] if script else ["env", "sleep", "99"],
        os.environ | (markers or {}),
        file_actions=[(os.POSIX_SPAWN_DUP2, writing, 1)] if script else [],
        setsigmask=signal.valid_signals() if deaf else (),
        setsid=alone,
    )
    if pid:
        LAST_PID.write_text(newest)
    os.close(writing)
    with open(reading) as output:
        pids = [started, *map(int, output.read().split())]
    while any(Path(f"/proc/{each}/cmdline").read_bytes() != b"sleep\x0099\x00" for each in pids):
        time.sleep(0.001)
    return pids


def end(pid):
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


def was_signalled(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").open())  # noqa: SIM115
    return status["State"].split()[0] in "TZ" or int(status["ShdPnd"], 16) != 0


class Round:
    def __init__(self, seed, root, sampler, totals):
        self.chance = random.Random(seed)
        self.project, self.outside = root / "projects" / "app", root / "projects-old"
        self.sampler = sampler
        self.totals = totals
        self.bystanders = []

    def session(self, commands):
        conversation = str(uuid.UUID(int=self.chance.getrandbits(128)))
        marked = f"CLAUDE_CODE_SESSION_ID={conversation} CLAUDE_PID=$$"
        starts = [f"{marked} {self.chance.choice(['', 'setsid'])}" for _ in range(commands)]
        script = "".join(f"{start} sleep 99 >&- & echo $!;" for start in starts)
        tool, *own = spawn(self.project, script, alone=self.chance.random() < 0.5)
        entry = {"sessionId": conversation, "cwd": str(self.project)}
        entry["procStart"] = str(standing(tool).start)
        Path.home().joinpath(f".claude/sessions/{tool}.json").write_text(json.dumps(entry))
        return conversation, tool, own

    def bystander(self, pid=None, folder=None, markers=None):
        # An editor's terminal sets CLAUDECODE too.
        markers = markers or self.chance.choice([{}, {"CLAUDECODE": "1"}])
        alone = self.chance.random() < 0.5
        self.bystanders += spawn(folder or self.project, "", markers, pid, deaf=True, alone=alone)
        # A pid that still names a process group is not given out again.
        self.totals.update(bystanders=1, reused_pids=self.bystanders[-1] == pid)

    def maybe_sample(self):
        if self.sampler and self.chance.random() < 0.7:
            self.sampler.sample()

    def play(self):
        self.bystander()
        _, tool, own = self.session(self.chance.randint(2, 4))
        _, live_tool, live_own = self.session(1)
        unseen = {"CLAUDE_CODE_SESSION_ID": str(uuid.UUID(int=self.chance.getrandbits(128)))}
        self.bystander(folder=self.outside, markers=unseen)
        self.maybe_sample()
        # The tool is killed, which leaves its entry behind, and one of its commands ends.
        for pid in (tool, own.pop(self.chance.randrange(len(own)))):
            end(pid)
            self.maybe_sample()
            self.bystander(pid if self.chance.random() < 0.7 else None)
        self.maybe_sample()

        listed = {each["pid"] for each in run(leftovers.leftovers)}
        assert listed == set(own), (listed, own, self.bystanders)
        self.totals.update(listed=len(listed))

        def answer_slowly(question):
            if own and self.chance.random() < 0.5:
                end(pid := own.pop())
                self.bystander(pid)
            return True

        with patch("click.confirm", answer_slowly):
            if self.chance.random() < 0.5:
                run(signals.pause, "--leftovers")
                while not all(standing(pid).paused for pid in own):
                    time.sleep(0.001)
                if self.chance.random() < 0.5:
                    run(signals.resume)
            run(signals.stop, "--leftovers")
        assert not any(map(standing, own))
        self.totals.update(stopped=len(own))
        assert not any(map(was_signalled, [*self.bystanders, live_tool, *live_own]))


def run(command, *arguments):
    with redirect_stdout(StringIO()) as output:
        command.main([*arguments, "--json"], standalone_mode=False)
    return json.loads(output.getvalue())


def play_rounds(rounds, folder):
    """The totals, if no round went wrong. Needs root."""
    alone = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    script = [sys.executable, "-m", __name__, str(rounds), str(folder)]
    top = Path(__file__).parents[3]
    result = subprocess.run([*alone, *script], cwd=top, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(result.stdout)


def main(rounds, root):
    assert os.getpid() == 1, "it ends every other process, so it needs a pid namespace of its own"
    for folder in ("projects/app", "projects-old", "home/.claude/sessions", "kairos"):
        (root / folder).mkdir(parents=True)
    os.environ.update(HOME=str(root / "home"), KAIROS_HOME=str(root / "kairos"))
    home = Home.find()
    home.settings_file.write_text(json.dumps({"sessions": {"only_under": f"{root}/projects"}}))
    settings = load_settings(home)
    # As the daemon has it: one that lasts, and remembers.
    sampler = Sampler(home, lambda: settings, Clock(), read_only=True)
    daemon = LocalInspector(sampler, lambda: settings)
    totals = Counter()
    for seed in range(rounds):
        print(f"round {seed}", file=sys.stderr)
        if seed % 4:
            with patch("kairos_core.remote.inspector.RemoteInspector", lambda home: daemon):
                Round(seed, root, sampler, totals).play()
        else:
            Round(seed, root, None, totals).play()
        for process in psutil.Process().children(recursive=True):
            process.kill()
        with suppress(ChildProcessError):
            while True:
                os.wait()
        for entry in root.glob("home/.claude/sessions/*"):
            entry.unlink()
        time.sleep(TICK)
        totals.update(rounds=1)
    print(json.dumps(totals))


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
