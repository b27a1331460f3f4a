"""Twenty real minutes of everything at once, and whether anything is lost or grows.

Kairos samples twice a second among 1,000 processes, 200 of them in 20 sessions with 8 days of
history. Every second, 50 short processes start, a page is opened, /metrics is scraped, and a
webhook fires 5 alerts, one of them critical, and ends the 5 of a minute before. Every 10 seconds
the settings are edited, and a new session starts that an alert has asked and that answers and ends.
For the first 5 minutes the daemon is killed with -9 every 30 seconds, by turns whole and only its
worker.
"""

import itertools
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter, deque
from contextlib import suppress
from pathlib import Path

import psutil

from kairos_core.errors import KairosError
from tests.benchmarks import peers
from tests.support.history import fill_history
from tests.support.hurry import ROOMY_DISK
from tests.support.receiver import Receiver
from tests.support.waiting import wait_for

MINUTES, KILLING_MINUTES = 20, 5
PAGES = ("/", "/sessions", "/hardware", "/charts?session=agent00&span=1w", "/settings")
AGENT = """
until code=$(kairos inbox 2> /dev/null | sed -n 's/^Kairos ask \\(....\\):.*/\\1/p'); [ "$code" ]
do sleep 2; done
until kairos reply "$code" tidied > /dev/null 2>&1; do sleep 2; done
"""


def main(minutes=MINUTES):
    with peers.bench() as kairos, Receiver() as receiver:
        roots = peers.start_twenty_sessions(kairos)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        peers.order(kairos.spawn(["load", "root", "0", "1"], **pipes), "children 799")
        fill_history(kairos.home, [root.session for root in roots], time.time())
        channels = {"ops": {"webhook": receiver.url}}
        kairos.configure(sample_interval="0.5s", quiet_hours="off", channels=channels, **ROOMY_DISK)
        soak, rows, began = Soak(kairos, roots), [], time.monotonic()
        for second in range(1, 60 * minutes + 1):
            with suppress(KairosError):
                soak.each_second(second)
            if second % 10 == 1:
                soak.each_ten_seconds(second)
            if second % 30 == 0 and second <= 60 * KILLING_MINUTES:
                soak.kill(whole=second % 60 == 0)
            if second % 120 == 0 and second > 60 * KILLING_MINUTES:
                rows.append([second // 60, *soak.holdings()])
            time.sleep(max(0, began + second - time.monotonic()))
        with suppress(AssertionError):
            wait_for(lambda: soak.acknowledged <= set(receiver.alerts) and soak.all_ended())
        lost = soak.acknowledged - set(receiver.alerts)
        asks = kairos.api.get_all("/api/v1/asks")
        tracebacks = kairos.output().count("Traceback")
    peers.print_table(
        ["Minute", "PSS, MiB", "Heap, MiB", "Descriptors", "Threads", "Files", "On disk, MB"], rows
    )
    doubled = sum(count > 1 for count in Counter(ask["name"] for ask in asks).values())
    answered = sum(ask["state"] == "answered" for ask in asks)
    print(f"{len(soak.acknowledged)} critical alerts acknowledged: {len(lost)} lost.")
    print(f"{len(soak.sessions)} sessions: {answered} asked and answered, {doubled} asked twice.")
    print(f"{soak.kills} kills; {tracebacks} tracebacks.")


class Soak:
    def __init__(self, kairos, roots):
        self.kairos, self.roots = kairos, itertools.cycle(roots)
        self.daemon = kairos.start()
        self.acknowledged, self.sessions, self.firing, self.kills = set(), {}, deque(), 0

    def each_second(self, second):
        peers.order(next(self.roots), "short 50")
        severities = ["critical", "high", "medium", "low", "low"]
        fired = [
            {"status": "firing", "labels": {"alertname": f"A{second}-{n}", "severity": severity}}
            for n, severity in enumerate(severities)
        ]
        self.firing.append(fired)
        over = self.firing.popleft() if len(self.firing) > 60 else []
        about_sessions = [
            {"labels": {"alertname": "Busy", "session": name, "resource": "cpu", "severity": "low"}}
            | {"status": "firing" if process.poll() is None else "resolved"}
            for name, process in list(self.sessions.items())[-6:]
        ]
        alerts = [*fired, *(alert | {"status": "resolved"} for alert in over), *about_sessions]
        self.kairos.api.send("POST", "/webhook", {"alerts": alerts})
        self.acknowledged.add(fired[0]["labels"]["alertname"])
        self.kairos.api.request("GET", PAGES[second % len(PAGES)])
        self.kairos.api.request("GET", "/metrics")

    def each_ten_seconds(self, second):
        self.kairos.configure(asks={"daily_cap": second})
        self.sessions[f"passing{second}"] = self.kairos.session(
            f"passing{second}", "sh", "-c", AGENT
        )

    def kill(self, whole):
        self.kills += 1
        if whole:
            self.kairos.kill(self.daemon)
            self.daemon = self.kairos.start()
        else:
            os.kill(psutil.Process(self.daemon.pid).children()[0].pid, signal.SIGKILL)

    def all_ended(self):
        return all(process.poll() is not None for process in self.sessions.values())

    def holdings(self):
        processes = peers.with_children(self.daemon)
        pss = sum(process.memory_full_info().pss for process in processes) / peers.MIB
        heap = sum(map(_heap_bytes, processes)) / peers.MIB
        sizes = [
            path.stat().st_size for path in self.kairos.home.state.rglob("*") if path.is_file()
        ]
        counts = (sum(p.num_fds() for p in processes), sum(p.num_threads() for p in processes))
        return f"{pss:.1f}", f"{heap:.1f}", *counts, len(sizes), f"{sum(sizes) / 1e6:.1f}"


def _heap_bytes(process):
    """The part of the PSS that is no file's, and so does not change with what else is running."""
    rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return 1024 * int(re.search(r"Pss_Anon: +(\d+)", rollup)[1])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
