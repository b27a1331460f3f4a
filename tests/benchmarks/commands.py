"""How long each command and each loop takes, at the usual size and at ten times that.

The usual size is 20 sessions among 1,000 processes, 8 days of history, 100 alerts and an ask for
every session. A command's figure is the median wall time of 7 runs, in milliseconds. The yardstick
is the time that Python takes to import flask, requests, psutil, yaml and prometheus_client. A
loop's figure is the longest tick seen in a minute of scrapes.
"""

import statistics
import subprocess
import sys
import time
from collections import Counter

from tests.benchmarks import peers
from tests.support.alert_load import post
from tests.support.history import fill_history
from tests.support.hurry import ROOMY_DISK
from tests.support.waiting import wait_for

RUNS = 7
YARDSTICK = "import flask, requests, psutil, yaml, prometheus_client"
COMMANDS = (
    "sessions",
    "alerts",
    "asks",
    "top --once",
    "explain agent000",
    "ask agent000",
    "inbox --session agent000",
    "summary",
    "mute --list",
    "doctor",
    "check",
    "config show",
    "leftovers",
    "workflow list",
    "run -- true",
    "job nightly -- true",
    "--help",
)
# Run once, since they take seconds.
SLOW_COMMANDS = ("export", "replay --json")


def main():
    columns, loops, sessions = [], [], []
    with peers.bench() as kairos:
        kairos.configure(notifications={"enabled": False}, **ROOMY_DISK)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        others = kairos.spawn(["load", "root", "0", "1"], **pipes)
        for scale, more_processes in ((1, 980), (10, 8820)):
            names = [f"agent{n:03}" for n in range(len(sessions), 20 * scale)]
            sessions += [peers.start_agent(kairos, name, "sleep", "1800").session for name in names]
            peers.order(others, f"children {more_processes}")
            for file in kairos.home.state.glob("*.db*"):
                file.unlink()
            fill_history(kairos.home, sessions, time.time())
            daemon, started = _start(kairos)
            post(kairos, *(f"Alert{n}" for n in range(100 * scale)), severity="high")
            for session in sessions:
                kairos.api.send("POST", "/api/v1/asks", {"session": session})
            loops.append(_longest_ticks(kairos))
            columns.append(_time_commands(kairos) | {"`up`, until it lists its sessions": started})
            kairos.kill(daemon)
    for title, (usual, large) in (("Command", columns), ("Loop", loops)):
        rows = [[name, f"{usual[name]:.1f}", f"{large[name]:.1f}"] for name in usual]
        peers.print_table([f"{title}, ms", "Usual size", "Ten times"], rows)


def _start(kairos):
    began = time.perf_counter()
    daemon = kairos.spawn(["kairos", "up"], stdout=subprocess.PIPE, text=True)
    next(line for line in daemon.stdout if line.startswith("agent000"))
    started = 1000 * (time.perf_counter() - began)
    wait_for(lambda: kairos.api.get("/api/v1/sessions")[0]["usual"]["cpu"], "the history")
    return daemon, started


def _longest_ticks(kairos):
    longest = Counter()
    for _ in peers.rounds(13):
        for sample in peers.samples_of(peers.scrape(kairos.url())):
            if sample.name == "kairos_loop_duration_seconds":
                name = sample.labels["loop"]
                longest[name] = max(longest[name], 1000 * sample.value)
    return longest


def _time_commands(kairos):
    def median(action, runs=RUNS):
        times = []
        for _ in range(runs):
            began = time.perf_counter()
            action()
            times.append(1000 * (time.perf_counter() - began))
        return statistics.median(times)

    def command(line):
        options = {"env": kairos.environment, "cwd": kairos.root, "stdout": subprocess.DEVNULL}
        return lambda: subprocess.run(["kairos", *line.split()], check=True, **options)

    return {
        "The yardstick": median(lambda: subprocess.run([sys.executable, "-c", YARDSTICK])),
        **{f"`{line}`": median(command(line)) for line in COMMANDS},
        **{f"`{line}`": median(command(line), 1) for line in SLOW_COMMANDS},
        "A scrape": median(lambda: peers.scrape(kairos.url()), 25),
    }


if __name__ == "__main__":
    main()
