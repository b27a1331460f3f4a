"""A month in which 2,000 sessions come and go, 20 at a time, and whether anything grows.

The daemon's own wiring runs on a fake clock over a simulated process table, a sample a minute, with
real SQLite files and a real webhook. Every twentieth session writes 20 MB/s for 20 minutes and
answers through its inbox. Every hour an outside sender reports a critical alert, and then ends it.
"""

import random
import tempfile
import threading
from collections import Counter, deque
from dataclasses import replace
from pathlib import Path

import psutil

from kairos_cli.daemon.heap import LONGEST_PAUSE, HeapTrimmer
from kairos_core.home import Home
from kairos_core.units import DAY, MB
from tests.benchmarks.peers import MIB, print_table
from tests.support.clock import FakeClock
from tests.support.fast_forward import STEP, FastDaemon
from tests.support.receiver import Receiver
from tests.support.responder import an_alert

DAYS, SESSIONS, AT_ONCE = 30, 2000, 20
STEPS_A_DAY = DAY // STEP
INCIDENT = range(120, 140)


def main():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, Receiver() as receiver:
        home = Home(Path(folder), Path(folder))
        daemon = FastDaemon(home, FakeClock(), channels={"ops": {"webhook": receiver.url}})
        month, rows, told = Month(daemon), [], set()
        for day in range(1, DAYS + 1):
            for _ in range(STEPS_A_DAY):
                month.step()
            told.update(receiver.alerts)
            receiver.requests.clear()
            daemon.machine.pried.clear()
            if day % 5 == 0:
                rows.append([day, month.started, *_holdings(home), daemon.series()])
    header = [
        "Day",
        "Sessions so far",
        "RSS, MiB",
        "Descriptors",
        "Threads",
        "Files",
        "On disk, MB",
    ]
    print_table([*header, "Series"], rows)
    doubled = sum(count > 1 for count in month.asks.values())
    print(f"{month.incidents} incidents: {len(month.asks)} asked about, {doubled} twice.")
    print(f"{len(month.reported)} critical alerts: {len(month.reported - told)} lost.")


class Month:
    def __init__(self, daemon):
        self.daemon, self.chance = daemon, random.Random(1)
        self.live, self.asks, self.reported = deque(), Counter(), set()
        self.minute = self.started = self.incidents = 0
        self.alert = None

    def step(self):
        self.minute += 1
        if self.started < self.minute * SESSIONS / (DAYS * STEPS_A_DAY):
            self._replace_a_session()
        for number, born, tool, command in self.live:
            heavy = number % 20 == 0 and self.minute - born in INCIDENT
            self.incidents += heavy and self.minute - born == INCIDENT.stop - 1
            rate = 20 * MB if heavy else 0.1 * MB * self.chance.random()
            command.work(cpu=5 * self.chance.random(), written=int(rate * STEP))
            if heavy:
                self._answer(number, tool)
        self._report_from_outside()
        self.daemon.step()
        # In the daemon this loop belongs to the runner, and not to the wiring.
        if self.minute % (LONGEST_PAUSE // STEP) == 0:
            HeapTrimmer().tick()

    def _replace_a_session(self):
        self.started += 1
        processes = self.daemon.start_session(f"project{self.started % 50}")
        self.live.append((self.started, self.minute, *processes))
        if len(self.live) > AT_ONCE:
            for process in self.live.popleft()[:1:-1]:
                self.daemon.machine.end(process)

    def _answer(self, number, tool):
        inbox = self.daemon.desk.inbox
        session = self.daemon.wiring.exporter.owner(tool.pid)
        for letter in inbox.read(session):
            self.asks[number] += 1
            inbox.reply(letter.code, "it is intended", session)

    def _report_from_outside(self):
        now = self.daemon.clock.now()
        if self.minute % 60 == 10:
            self.alert = an_alert(f"Outside{self.minute}", "critical", now)
            self.reported.add(self.alert.name)
            self.daemon.episodes.receive([self.alert])
        elif self.minute % 60 == 20:
            self.daemon.episodes.receive([replace(self.alert, resolved=True, ends_at=now)])


def _holdings(home):
    own = psutil.Process()
    sizes = [path.stat().st_size for path in home.state.rglob("*") if path.is_file()]
    memory = f"{own.memory_info().rss / MIB:.1f}"
    return memory, own.num_fds(), threading.active_count(), len(sizes), f"{sum(sizes) / MB:.1f}"


if __name__ == "__main__":
    main()
