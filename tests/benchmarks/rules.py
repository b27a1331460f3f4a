"""What the rules cost: a replay, a live evaluation, and the history on disk and in memory.

All times are CPU time. The replay is the real command on a generated trace of 20 sessions with a
row every five minutes for 30 days. A fifth of its sessions are heavy, in spells of hours, since
use over a floor is what takes time to judge. An evaluation is the tick that ends a step: it takes
a sample, judges every session and the machine, and writes to SQLite. The ticks between steps are
given too. At a start the machine is judged from the first look on, and sessions after loading.
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from kairos_core.home import Home
from kairos_core.units import DAY, GB, MB, MINUTE
from kairos_rules.store import history_file
from kairos_rules.traces import Row, write_trace
from tests.support.clock import NOON, FakeClock
from tests.support.history import fill_history
from tests.support.rules import Rig

LIGHT = (0.1, 0.3 * GB, 0.1 * MB, 0.05 * MB)
HEAVY = (4, 6 * GB, 5 * MB, 2 * MB)


def generated_rows(sessions=20, days=30):
    chance, busy = random.Random(1).random, set()
    for step in range(days * DAY // 300):
        for number in range(sessions):
            if number % 5 == 0 and chance() < 0.02:
                busy ^= {number}
            levels = HEAVY if number in busy else LIGHT
            yield Row(NOON + 300 * step, f"s{number}", [each * (0.5 + chance()) for each in levels])


def replay_seconds(folder):
    with (folder / "trace.csv").open("w") as out:
        write_trace(generated_rows(), out)
    command = [sys.executable, "-m", "kairos_cli", "replay", folder / "trace.csv", "--json"]
    subprocess.run(command, env={"KAIROS_HOME": str(folder)}, stdout=subprocess.DEVNULL, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_ms(work):
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


def live(folder, sessions):
    home, clock, names = Home(folder, folder), FakeClock(), [f"s{n}" for n in range(sessions)]
    fill_history(home, names, clock.now())
    began = time.process_time()
    with patch("kairos_rules.service._LOADING_TURN", 0):
        rig = Rig(home, clock)
    first_look = time.process_time() - began
    rig.rules.tick()
    loading = time.process_time() - began
    for number, name in enumerate(names):
        rig.session(name, **({"cpu_cores": 4, "memory_bytes": 3 * GB} if number % 5 == 0 else {}))
    # The rig's own work of making a sample is no part of the figure.
    tick, costs = rig.rules.tick, []
    rig.rules.tick = lambda: costs.append((clock.now() % MINUTE == 0, cpu_ms(tick)))
    rig.run(30 * MINUTE, 5)
    steps = [cost for stepped, cost in costs if stepped]
    tracks = rig.rules._evaluator.history.tracks()
    held = sum(28 * len(series.ends) for track in tracks for series in track.series)
    return [
        f"{median(steps):.1f} ms",
        f"{max(steps):.0f} ms",
        f"{median(cost for stepped, cost in costs if not stepped):.1f} ms",
        f"{first_look:.2f} s",
        f"{loading:.1f} s",
        f"{history_file(home).stat().st_size / MB:.0f} MB",
        f"{held / MB:.1f} MB",
    ]


def main():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        print("| Work | CPU |\n|---|---|")
        print(f"| Replay 20 sessions over 30 days | {replay_seconds(Path(scratch)):.1f} s |\n")
        print("| Sessions, 8 days | Evaluation | Slowest | Other ticks | First look |", end="")
        print(" Loading | File | Series |")
        print("|---" * 8 + "|")
        for sessions in map(int, sys.argv[1:] or (20, 200)):
            print(f"| {sessions} |", " | ".join(live(Path(scratch, str(sessions)), sessions)), "|")


if __name__ == "__main__":
    main()
