"""How long each page and API call takes, and what the pages add to the daemon's memory.

The real daemon watches 20 sessions with 8 days of history, then 200 with 2 days (writing 8 would
take minutes). Five of them have an open alert and an ask. Each call is made over a new connection,
15 times, after a first call that compiles its templates and is shown apart. Times are the client's
wall clock in milliseconds; CPU is the daemon's, which a busy machine disturbs less. The goals are
50 ms and 300 ms.
"""

import itertools
import statistics
import time

from tests.benchmarks import peers
from tests.support.history import fill_history
from tests.support.hurry import ROOMY_DISK
from tests.support.waiting import wait_for

REPEATS = 15
IN_TROUBLE = 5
CALLS = (
    "/",
    "/sessions",
    "/sessions/agent000",
    "/hardware",
    "/charts?session=agent000&span=1w",
    "/runs",
    "/settings",
    "/api/v1/sessions",
    "/api/v1/sessions/agent000",
    "/api/v1/history?session=agent000&span=1w&points=500",
    "/api/v1/alerts",
    "/api/v1/asks",
    "/api/v1/mutes",
    "/api/v1/runs",
    "/api/v1/settings",
    "PATCH",
)


def main():
    times, memory, sessions = [], [], []
    with peers.bench() as kairos:
        kairos.configure(notifications={"enabled": False}, **ROOMY_DISK)
        for count, days in ((20, 8), (200, 2)):
            names = [f"agent{n:03}" for n in range(len(sessions), count)]
            added = [peers.start_agent(kairos, name, "sleep", "900").session for name in names]
            sessions += added
            for file in kairos.home.state.glob("*.db*"):
                file.unlink()
            fill_history(kairos.home, sessions, time.time(), days)
            daemon = kairos.start()
            processes = peers.with_children(daemon)
            _stage_trouble(kairos, sessions)
            before = _pss(processes)
            times.append([_measure(kairos, processes, call) for call in CALLS])
            memory.append([f"{count} sessions", before, _pss(processes)])
            kairos.kill(daemon)
    columns = [f"{n}: {what}" for n in (20, 200) for what in ("first", "median", "worst", "CPU")]
    rows = [[f"`{call}`", *few, *many] for call, few, many in zip(CALLS, *times, strict=True)]
    peers.print_table(["Call, by sessions", *columns], rows)
    peers.print_table(["PSS, MiB", "No page opened", "After every page"], memory)


def _stage_trouble(kairos, sessions):
    def usuals_are_known():
        rows = kairos.api.get_all("/api/v1/sessions")
        return sum(row["usual"]["memory"] is not None for row in rows) == len(sessions)

    wait_for(usuals_are_known, "the history to load")
    host = kairos.api.get("/api/v1/settings")["host"]
    labels = {"source": "kairos", "host": host, "alertname": "UnusualUse", "resource": "disk"}
    alerts = [{"labels": labels | {"session": session}} for session in sessions[:IN_TROUBLE]]
    kairos.api.send("POST", "/api/v2/alerts", alerts)
    wait_for(lambda: len(kairos.api.get("/api/v1/asks")) == IN_TROUBLE, "the asks")


def _measure(kairos, processes, call):
    caps = itertools.count(10)

    def timed():
        began = time.perf_counter()
        if call == "PATCH":
            kairos.api.send(call, "/api/v1/settings", {"asks": {"daily_cap": next(caps)}})
        else:
            kairos.api.request("GET", call)
        return 1000 * (time.perf_counter() - began)

    first, cpu = timed(), peers.cpu_ms(processes)
    later = [timed() for _ in range(REPEATS)]
    cpu = (peers.cpu_ms(processes) - cpu) / REPEATS
    return [f"{ms:.0f}" for ms in (first, statistics.median(later), max(later), cpu)]


def _pss(processes):
    return f"{sum(process.memory_full_info().pss for process in processes) / peers.MIB:.1f}"


if __name__ == "__main__":
    main()
