"""The CPU of the whole of `kairos up`, beside netdata's apps.plugin and process-exporter.

All three run at once, unprivileged, every 5 seconds, and the peers with their cheapest flags.
Kairos has its default settings and 8 days of history for each of 20 sessions. Each session has a
root with 50 MiB and 11 threads; every other process is small, with 8 extra descriptors, and a
tenth of them wake every 0.4 s. Ten short processes start in each round.

A figure is the monitor's CPU clock over one minute, after a warm-up, for each collection. For
Kairos that is both its processes, with the minute's rules and writes to history. Only
process-exporter is scraped meanwhile, since it collects only then; a scrape of Kairos is timed
afterwards.
"""

import subprocess
import time

import psutil

from tests.benchmarks import peers
from tests.support.history import fill_history

WARM_UP_ROUNDS = 2
ROUNDS = 12
SCRAPES = 100


def main():
    with peers.bench() as kairos:
        roots = peers.start_twenty_sessions(kairos)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        others = kairos.spawn(["load", "root", "0", "1"], **pipes)
        peers.order(others, "children 799")
        fill_history(kairos.home, [root.session for root in roots], time.time())
        names = [f"agent{n:02}" for n in range(len(roots))]
        daemon = kairos.start()
        plugin, exporter = peers.AppsPlugin(kairos, names), peers.ProcessExporter(kairos, names)
        monitors = [peers.with_children(p) for p in (daemon, plugin.process, exporter.process)]

        def run(count):
            for number in peers.rounds(count):
                peers.order(roots[number], "short 10")
                peers.scrape(exporter.url)

        def measure(total, in_sessions, goal):
            run(WARM_UP_ROUNDS)
            before, collections = list(map(peers.cpu_ms, monitors)), plugin.collections()
            run(ROUNDS)
            ours, *theirs = (peers.cpu_ms(m) - b for m, b in zip(monitors, before, strict=True))
            ours, theirs = (
                ours / ROUNDS,
                [theirs[0] / (plugin.collections() - collections), theirs[1] / ROUNDS],
            )
            counted = peers.samples_of(peers.scrape(kairos.url()))
            seen = sum(s.value for s in counted if s.name == "kairos_session_processes")
            assert seen == in_sessions, f"Kairos counts {seen} processes in sessions"
            assert abs(len(psutil.pids()) - total) < 20
            costs = (f"{cost:.1f}" for cost in (ours, *theirs))
            return f"{total:,} / {in_sessions:,}", *costs, f"{min(theirs) / ours:.1f}x", f"{goal}x"

        rows = [measure(1000, 200, 4)]
        peers.order(others, "children 4000")
        rows.append(measure(5000, 200, 15))
        kairos.kill(others)
        for root in roots:
            peers.order(root, "children 40")
        rows.append(measure(1000, 1000, 2.5))
        before = peers.cpu_ms(monitors[0])
        for _ in range(SCRAPES):
            peers.scrape(kairos.url())
        scrape_cost = (peers.cpu_ms(monitors[0]) - before) / SCRAPES

    print("CPU milliseconds for each collection:\n")
    header = ["Processes / in sessions", "`kairos up`", "apps.plugin", "process-exporter"]
    peers.print_table([*header, "Best peer / Kairos", "Goal"], rows)
    print(f"A scrape of Kairos's 20 sessions costs {scrape_cost:.1f} ms more.")


if __name__ == "__main__":
    main()
