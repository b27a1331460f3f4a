"""How long each command, route, page and loop takes, at the usual size and at ten times that.

The usual size is 20 sessions among 1,000 processes, 8 days of history, 100 alerts, a workflow run
and an ask for every session, and a quarter of the sessions in trouble. Times are the caller's wall
clock in milliseconds. A command's is the median of 7 runs; the yardstick is the time that Python
takes to import flask, requests, psutil, yaml and prometheus_client. A route's is the median of 15
calls, each over a new connection, after a first that is shown apart. A loop's is the longest tick
seen in a minute of scrapes, once the alerts and asks have been taken up. Memory is read 20 seconds
after the history has loaded, and again after every route.
"""

import itertools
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
    "ack Alert1",
    "mute Alert2",
    "open --print",
    "doctor",
    "check",
    "config show",
    "config set quiet_hours.start 22:30",
    "leftovers",
    "pause agent001 --yes",
    "resume agent001 --yes",
    "connect",
    "service install --dry-run",
    "workflow list",
    "workflow run hello",
    "workflow runs",
    "workflow show 1",
    "run -- true",
    "job nightly -- true",
    "--help",
)
# Run once, since they take seconds.
SLOW_COMMANDS = ("export", "replay --json")
READS = (
    "/metrics",
    "/healthz",
    "/ping/nightly",
    "/",
    "/sessions",
    "/sessions/agent000",
    "/hardware",
    "/charts?session=agent000&span=1w",
    "/runs",
    "/runs/1",
    "/settings",
    "/openapi.json",
    "/api/v1/sessions",
    "/api/v1/sessions/agent000",
    "/api/v1/history?session=agent000&span=1w&points=500",
    "/api/v1/alerts",
    "/api/v1/asks",
    "/api/v1/mutes",
    "/api/v1/summary",
    "/api/v1/runs",
    "/api/v1/runs/1",
    "/api/v1/watches",
    "/api/v1/leftovers",
    "/api/v1/checks",
    "/api/v1/settings",
    "/api/v1/settings/sources",
    "/api/v1/settings/changes",
)
# Each body is made from a number that no call has had before.
WRITES = {
    "PATCH /api/v1/settings": lambda n: {"asks": {"daily_cap": 1000 + n}},
    "POST /api/v2/alerts": lambda n: [{"labels": {"alertname": f"Posted{n}"}}],
    "POST /webhook": lambda n: {"alerts": [{"status": "firing", "labels": {"job": f"j{n}"}}]},
    "POST /api/v1/acknowledgements": lambda n: {"alerts": [f"Alert{n + 10}"]},
    "POST /api/v1/mutes": lambda n: {"alert": f"Alert{n + 30}"},
    "POST /api/v1/inbox": lambda n: {"session": "agent002"},
    "POST /api/v1/sign-in-links": lambda n: {},
}


def main():
    tables = {"Command, ms": [], "Route, ms (first call)": [], "Loop, ms": [], "PSS, MiB": []}
    sessions = []
    with peers.bench() as kairos:
        kairos.configure(notifications={"enabled": False}, **ROOMY_DISK)
        kairos.home.workflows.mkdir()
        (kairos.home.workflows / "hello.yaml").write_text("steps: [{kind: shell, command: echo}]")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        others = kairos.spawn(["load", "root", "0", "1"], **pipes)
        for scale, more_processes in ((1, 980), (10, 8820)):
            names = [f"agent{n:03}" for n in range(len(sessions), 20 * scale)]
            sessions += [peers.start_agent(kairos, name, "sleep", "3600").session for name in names]
            peers.order(others, f"children {more_processes}")
            for file in kairos.home.state.glob("*.db*"):
                file.unlink()
            fill_history(kairos.home, sessions, time.time())
            for columns, column in zip(tables.values(), _measure(kairos, sessions), strict=True):
                columns.append(column)
    for title, (usual, large) in tables.items():
        rows = [[name, usual[name], large[name]] for name in usual]
        peers.print_table([title, "Usual size", "Ten times"], rows)


def _measure(kairos, sessions):
    daemon, starting = _start(kairos, sessions)
    time.sleep(20)
    memory = {"No page opened": _pss(daemon)}
    _stage_trouble(kairos, sessions)
    loops = _longest_ticks(kairos)
    routes = _time_routes(kairos)
    memory["After every route"] = _pss(daemon)
    commands = _time_commands(kairos) | starting
    kairos.kill(daemon)
    return commands, routes, loops, memory


def _start(kairos, sessions):
    def usuals_are_known():
        rows = kairos.api.get_all("/api/v1/sessions")
        return sum(row["usual"]["memory"] is not None for row in rows) == len(sessions)

    began = time.perf_counter()
    daemon = kairos.spawn(["kairos", "up"], stdout=subprocess.PIPE, text=True)
    next(line for line in daemon.stdout if line.startswith("agent000"))
    times = {"`up`, until it lists its sessions": f"{1000 * (time.perf_counter() - began):.0f}"}
    wait_for(usuals_are_known, "the history to load")
    times["`up`, until it knows their usuals"] = f"{1000 * (time.perf_counter() - began):.0f}"
    return daemon, times


def _stage_trouble(kairos, sessions):
    host, troubled = kairos.api.get("/api/v1/settings")["host"], len(sessions) // 4
    labels = {"source": "kairos", "host": host, "alertname": "UnusualUse", "resource": "disk"}
    alerts = [{"labels": labels | {"session": session}} for session in sessions[:troubled]]
    kairos.api.send("POST", "/api/v2/alerts", alerts)
    post(kairos, *(f"Alert{n}" for n in range(5 * len(sessions) - troubled)), severity="high")
    for session in sessions[troubled:]:
        kairos.api.send("POST", "/api/v1/asks", {"session": session})
    for _ in sessions:
        kairos.api.send("POST", "/api/v1/runs", {"workflow": "hello"})
        wait_for(lambda: kairos.api.get("/api/v1/runs", limit=1)[0]["ended_at"], "the run")
    wait_for(lambda: len(kairos.api.get_all("/api/v1/asks")) == len(sessions), "the asks")


def _longest_ticks(kairos):
    def durations():
        samples = peers.samples_of(peers.scrape(kairos.url()))
        return {(s.labels["loop"], s.value) for s in samples if "loop_duration" in s.name}

    time.sleep(peers.INTERVAL)
    earlier, longest = durations(), Counter()
    for _ in peers.rounds(13):
        for name, seconds in durations() - earlier:
            longest[name] = max(longest[name], 1000 * seconds)
    return {
        name: f"{longest[name]:.1f}" if name in longest else "idle" for name, _ in sorted(earlier)
    }


def _time_routes(kairos):
    def figures(call):
        first = _median(call, 1)
        return f"{_median(call, 15):.1f} ({first:.0f})"

    def write(route):
        numbers = itertools.count()
        return lambda: kairos.api.send(*route.split(), WRITES[route](next(numbers)))

    # As `kairos open` does. It has the templates compiled.
    kairos.api.send("POST", "/api/v1/sign-in-links")
    reads = {f"`{p}`": figures(lambda p=p: kairos.api.request("GET", p)) for p in READS}
    return reads | {f"`{route}`": figures(write(route)) for route in WRITES}


def _time_commands(kairos):
    def figure(command, runs=7):
        options = {"env": kairos.environment, "cwd": kairos.root, "stdout": subprocess.DEVNULL}
        return f"{_median(lambda: subprocess.run(command, check=True, **options), runs):.0f}"

    return {
        "The yardstick": figure([sys.executable, "-c", YARDSTICK]),
        **{f"`{line}`": figure(["kairos", *line.split()]) for line in COMMANDS},
        **{f"`{line}`": figure(["kairos", *line.split()], 1) for line in SLOW_COMMANDS},
    }


def _median(action, runs):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def _pss(daemon):
    return f"{sum(p.memory_full_info().pss for p in peers.with_children(daemon)) / peers.MIB:.1f}"


if __name__ == "__main__":
    main()
