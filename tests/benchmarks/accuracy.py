"""Kairos, apps.plugin and process-exporter against known truth, on the same work at the same time.

Each case is a shell script, which the peers know by its name and Kairos as a session. Its workers
report their own CPU clock and the bytes that they wrote, and their sum is the truth; what the shell
spends on starting them is not in it. The monitors sample every 5 seconds, unprivileged, the peers
with their cheapest flags. apps.plugin's rates are added up over time. Orphans are forked twice and
take a Unix session of their own.
"""

import socket
import subprocess
import sys
import threading
from collections import Counter, defaultdict

from tests.benchmarks import peers
from tests.support.installation import KAIROS

SHORT_ORPHANS = "for n in $(seq 30); do (setsid load work 50 1 0 &); sleep 0.2; done"
SHARED_MIB = 500
TRANSFER_MIB = 200
# Over 12 seconds, on one connection that then closes.
SEND = f"""import socket, sys, time
link = socket.create_connection(("{peers.OUTSIDE_ADDRESS}", int(sys.argv[1])))
for _ in range({TRANSFER_MIB}): link.sendall(bytes(2**20)); time.sleep(0.06)"""
# By name: what it is, and its script.
CASES = {
    "short": ("200 children of 50 ms", "for n in $(seq 200); do load work 50 1 0; done"),
    "nested": (
        "Two nested children of 6 s",
        "sh -c 'sh -c \"load work 6000 30 0; :\"; load work 6000 30 0; :'",
    ),
    "lasting": ("An orphan that stays", "(setsid load work 2000 40 600 &)"),
    "orphans": ("30 orphans of 50 ms", SHORT_ORPHANS),
    "adopted": ("The same under `kairos run`", SHORT_ORPHANS),
    "shared": ("9 processes that share memory", f"(load share {SHARED_MIB} 8 & wait) &"),
    "transfer": ("A long TCP transfer", f"{sys.executable} -c '{SEND}' $port"),
}
UNITS = {
    "cpu": ("s", 1),
    "written": ("MiB", peers.MIB),
    "memory": ("MiB", peers.MIB),
    "sent": ("MiB", peers.MIB),
}


def main():
    with peers.bench() as kairos, socket.create_server((peers.OUTSIDE_ADDRESS, 0)) as server:
        threading.Thread(target=_swallow, args=[server], daemon=True).start()
        agents = {name: _prepare(kairos, name, script) for name, (_, script) in CASES.items()}
        kairos.start()
        plugin, exporter = peers.AppsPlugin(kairos, CASES), peers.ProcessExporter(kairos, CASES)
        for _ in peers.rounds(2):
            exporter.figures()
        for agent in agents.values():
            print(server.getsockname()[1], file=agent.stdin, flush=True)
        while not all((kairos.project(name) / "done").exists() for name in CASES):
            for _ in peers.rounds(1):
                exporter.figures()
        for _ in peers.rounds(3):
            exporter.figures()
        monitors = [_figures(kairos), plugin.figures(), exporter.figures()]
        rows = [
            _row(title, figure, truth, [monitor[name] for monitor in monitors])
            for name, (title, _) in CASES.items()
            for figure, truth in _truth(kairos, name).items()
        ]
    peers.print_table(["Error", "Truth", "Kairos", "apps.plugin", "process-exporter"], rows)


def _prepare(kairos, name, script):
    (kairos.project(name) / "truth").touch()
    launcher = [KAIROS, "run", "--"] if name == "adopted" else []
    whole = f"read port; {script}\n: > done; read never"
    options = {"stdin": subprocess.PIPE, "text": True, "launcher": launcher}
    return peers.start_agent(kairos, name, "sh", "-c", whole, **options)


def _swallow(server):
    link, _ = server.accept()
    with link:
        while link.recv(2**20):
            pass


def _truth(kairos, name):
    if name == "shared":
        return {"memory": SHARED_MIB * peers.MIB}
    if name == "transfer":
        return {"sent": TRANSFER_MIB * peers.MIB}
    reports = [line.split() for line in (kairos.project(name) / "truth").read_text().splitlines()]
    return {"cpu": sum(float(r[0]) for r in reports), "written": sum(int(r[1]) for r in reports)}


def _figures(kairos):
    wanted = {
        "cpu_seconds_total": "cpu",
        "disk_written_bytes_total": "written",
        "memory_bytes": "memory",
        "network_bytes_total": "sent",
    }
    found = defaultdict(Counter)
    for sample in peers.samples_of(peers.scrape(kairos.url())):
        if figure := wanted.get(sample.name.removeprefix("kairos_session_")):
            found[sample.labels["name"]][figure] += sample.value
    return found


def _row(title, figure, truth, measured):
    unit, scale = UNITS[figure]
    errors = (f"{m[figure] / truth - 1:+.1%}" if figure in m else "no figure" for m in measured)
    return f"{title}: {figure.replace('cpu', 'CPU')}", f"{truth / scale:.1f} {unit}", *errors


if __name__ == "__main__":
    main()
