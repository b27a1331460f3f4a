"""The memory of the whole of `kairos up`, and whether it grows.

Kairos watches 1,000 processes, 200 of them in 20 sessions with 8 days of history. It samples and
judges at 50 times the usual pace, so that two minutes stand for 100. Meanwhile it is scraped and
asked for its sessions every second, short processes come and go, and so does a session every two
seconds. PSS counts only a share of the libraries that other programs have loaded too, such as this
benchmark; the last column counts them in full.
"""

import subprocess
import time

from tests.benchmarks import peers
from tests.support.history import fill_history
from tests.support.registry import register

SECONDS = 120
READINGS = 4


def main():
    with peers.bench() as kairos:
        roots = peers.start_twenty_sessions(kairos)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        peers.order(kairos.spawn(["load", "root", "0", "1"], **pipes), "children 799")
        fill_history(kairos.home, [root.session for root in roots], time.time())
        kairos.configure(sample_interval="0.1s", history={"step": "1.2s"})
        daemon = peers.with_children(kairos.start())
        time.sleep(5)
        rows, passing = [["Started", *_memory(daemon)]], None
        for second in range(1, SECONDS + 1):
            peers.order(roots[second % len(roots)], "short 50")
            peers.scrape(kairos.url())
            kairos.api.get("/api/v1/sessions")
            if passing:
                passing = kairos.kill(passing)
            else:
                passing = kairos.spawn(["sleep", "9"], cwd=kairos.projects)
                register(kairos.user_home / ".claude", passing.pid, kairos.projects, f"c{second}")
            time.sleep(1)
            if second % (SECONDS // READINGS) == 0:
                rows.append([f"After {10 * second:,} samples", *_memory(daemon)])
    peers.print_table(["MiB", "PSS", "With libraries in full"], rows)


def _memory(processes):
    """PSS; and its share of anonymous pages with the whole of each mapped file."""
    pss = anonymous = 0
    files = {}
    for process in processes:
        for mapping in process.memory_maps():
            pss += mapping.pss
            clean = mapping.rss - mapping.anonymous
            files[mapping.path] = max(files.get(mapping.path, 0), clean)
        with open(f"/proc/{process.pid}/smaps_rollup") as rollup:
            anonymous += sum(1024 * int(line.split()[1]) for line in rollup if "Pss_Anon" in line)
    return f"{pss / peers.MIB:.1f}", f"{(anonymous + sum(files.values())) / peers.MIB:.1f}"


if __name__ == "__main__":
    main()
