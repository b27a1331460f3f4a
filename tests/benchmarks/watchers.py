"""What a tick of the watchers costs, beside the git commands that it cannot do without.

Fifty real repositories of 200 files each have a remote; a third have uncommitted files and a third
an unpushed commit. The log is 1 GB of real lines, and grows by 1,000 lines before each tick. A tick
is the scheduler, every look, the judging, and storing the alerts, in this process.

The bare commands are run by one shell script, with no Python around them. "Status and count" is
`git status --porcelain=v2 --branch` and `git rev-list --count @{upstream}..HEAD` for each
repository, as a script that watches both would run. "The same calls" counts only in those that are
ahead, as Kairos does. The three take turns, and each figure is the median of the rounds. CPU time
includes child processes. Bytes read from the log are counted at `pread`.
"""

import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from kairos_core.home import Home
from tests.support.clock import FakeClock
from tests.support.repos import commit, git, make_repo, write
from tests.support.watching import Watching

REPOS, FILES, ROUNDS = 50, 200, 15
LINE = "2027-01-05T12:00:00Z agent finished a step of its task and wrote this line about it\n"
STATUS = 'git -C "$r" status --porcelain=v2 --branch'
COUNT = 'git -C "$r" rev-list --count @{upstream}..HEAD'


def make_repos(root):
    model = make_repo(root / "model")
    for number in range(FILES):
        write(model / f"part{number % 10}" / f"{number}.py", f"{number}\n" * 50)
    commit(model)
    git(model, "push", "-q")
    repos = [root / "repos" / f"r{number}" for number in range(REPOS)]
    for number, repo in enumerate(repos):
        git(root, "clone", "-q", root / "model.git", repo)
        if number % 3:
            write(repo / "draft.py", "work", at=1)
        if number % 3 == 2:
            commit(repo, at=10**9)
            repo.with_suffix(".ahead").touch()
    # Git compares the content of files that are as new as its index, until the index is newer.
    time.sleep(1.1)
    for repo in repos:
        git(repo, "status")
    return repos


def cost(action):
    def cpu():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    began, used = time.perf_counter(), cpu()
    action()
    return cpu() - used, time.perf_counter() - began


def measure(root):
    repos, log = make_repos(root), root / "agent.log"
    with log.open("w") as file:
        while file.tell() < 10**9:
            file.write(LINE * 10_000)
    watches = [{"id": repo.name, "type": "git", "path": repo} for repo in repos]
    watches.append({"id": "log", "type": "agent_logs", "path": log})
    home = Home(root / "kairos", root / "kairos")
    home.create()
    watching = Watching(home, FakeClock(time.time()), *watches)
    # Under `kairos up` the readings are handed over as they are.
    watching.readings = watching.watchers.readings

    def bare(*commands):
        script = f"for r in {root}/repos/*[0-9]; do {'; '.join(commands)}; done"
        return lambda: subprocess.run(script, shell=True, check=True, stdout=subprocess.DEVNULL)

    actions = {
        "Bare git: status and count": bare(STATUS, COUNT),
        "Bare git: the same calls": bare(STATUS, f'[ ! -e "$r.ahead" ] || {COUNT}'),
        "Kairos: 50 repos and the log": watching.look,
    }
    costs, lengths, pread = {name: [] for name in actions}, [], os.pread
    with patch("os.pread", lambda *call: lengths.append(call[1]) or pread(*call)):
        assert len(watching.look()) == REPOS - len(repos[::3])
        first = sum(lengths)
        for _ in range(ROUNDS):
            write(log, LINE * 1000, append=True)
            for name, action in actions.items():
                costs[name].append(cost(action))
            assert watching.readings()[-1].values["new_entries"] == 1000
    watching.stop()
    return costs, first, (sum(lengths) - first) // ROUNDS


def main():
    root = Path(tempfile.mkdtemp(prefix="kairos-", dir="/var/tmp"))
    os.environ["HOME"] = str(root)
    try:
        costs, first, each = measure(root)
    finally:
        shutil.rmtree(root)
    medians = {
        name: [*map(statistics.median, zip(*runs, strict=True))] for name, runs in costs.items()
    }
    *_, (own_cpu, own_wall) = medians.values()
    print("| One tick | CPU, ms | Wall, ms | Kairos / this, CPU | Kairos / this, wall |")
    print("|---|---|---|---|---|")
    for name, (cpu, wall) in medians.items():
        ratios = f"{own_cpu / cpu:.2f} | {own_wall / wall:.2f}"
        print(f"| {name} | {cpu * 1000:.0f} | {wall * 1000:.0f} | {ratios} |")
    print("\n| The 1 GB log | Bytes added | Bytes read |\n|---|---|---|")
    print(f"| First look | | {first:,} |\n| Each later look | {len(LINE) * 1000:,} | {each:,} |")


if __name__ == "__main__":
    main()
