"""What workflows cost, in the real daemon.

A step's overhead is the time from a run's start to its end, over its 200 steps, less the time of
the bare command started from this process; each figure is the median of five runs. Saving a step
that is not repeatable waits for the disk. The waiting runs belong to 1,000 workflow files that one
alert starts, and the daemon's CPU time is compared with its own before there were any. While a
step prints 1 GB, the worker's resident memory is read every 20 ms.
"""

import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.benchmarks import peers
from tests.support.alert_load import post
from tests.support.installation import Installation
from tests.support.receiver import Receiver
from tests.support.waiting import wait_for
from tests.support.workflows import write_workflow

STEPS, ROUNDS, WAITING, IDLE_SECONDS = 200, 5, 1000, 60
KINDS = {
    "shell": {"kind": "shell", "command": ":"},
    "shell, repeatable": {"kind": "shell", "command": ":", "repeatable": True},
    "condition": {"kind": "condition", "if": "run.id > 0"},
    "wait": {"kind": "wait", "for": "0"},
    "notify, low": {"kind": "notify", "message": "${run.id}", "severity": "low"},
}


def run(kairos, steps, meanwhile=lambda: time.sleep(0.2)):
    """Returns the seconds that the run took."""
    write_workflow(kairos.home, {"steps": steps})
    kairos.api.send("POST", "/api/v1/runs", {"workflow": "rescue"})
    while not (latest := kairos.api.get("/api/v1/runs", limit=1)[0])["ended_at"]:
        meanwhile()
    assert latest["state"] == "succeeded", latest
    return latest["ended_at"] - latest["started_at"]


def bare_seconds():
    began = time.monotonic()
    for _ in range(STEPS):
        subprocess.run(["/bin/sh", "-c", ":"], capture_output=True)
    return time.monotonic() - began


def overhead(kairos, daemon):
    for name, step in KINDS.items():
        before = peers.cpu_ms(daemon)
        seconds = statistics.median(
            run(kairos, [step] * STEPS) - (bare_seconds() if "command" in step else 0)
            for _ in range(ROUNDS)
        )
        cpu = (peers.cpu_ms(daemon) - before) / ROUNDS
        yield [name, f"{1000 * seconds / STEPS:.2f}", f"{cpu / STEPS:.2f}"]


def parallel(kairos):
    for lengths in ([3], [1, 2, 3]):
        tasks = [{"agent": "sleeper", "task": str(length)} for length in lengths]
        seconds = run(kairos, [{"kind": "agent-task", "parallel": True, "tasks": tasks}])
        yield [", ".join(f"{length} s" for length in lengths), f"{seconds:.2f}"]


def flood(kairos, worker):
    readings = [worker.memory_info().rss]

    def read():
        time.sleep(0.02)
        readings.append(worker.memory_info().rss)

    seconds = run(kairos, [{"kind": "shell", "command": "yes | head -c 1000000000"}], read)
    return [f"{readings[0] / peers.MIB:.1f}", f"{max(readings) / peers.MIB:.1f}", f"{seconds:.1f}"]


def idle(daemon):
    before = peers.cpu_ms(daemon)
    time.sleep(IDLE_SECONDS)
    cpu = (peers.cpu_ms(daemon) - before) * 5 / IDLE_SECONDS
    worker = daemon[-1]
    return [f"{cpu:.2f}", worker.num_threads(), f"{worker.memory_info().rss / peers.MIB:.1f}"]


def waiting(kairos, daemon):
    yield [0, *idle(daemon)]
    for number in range(WAITING):
        write_workflow(
            kairos.home, "{trigger: kairos_alert, steps: [{kind: wait, for: 1d}]}", number
        )
    post(kairos, "Trouble", severity="low")
    wait_for(lambda: len(kairos.api.get_all("/api/v1/runs", state="waiting")) == WAITING)
    yield [f"{WAITING:,}", *idle(daemon)]


def main():
    with (
        tempfile.TemporaryDirectory(prefix="kairos-", dir="/var/tmp") as root,
        closing(Installation(Path(root))) as kairos,
        Receiver() as receiver,
    ):
        kairos.configure(
            sample_interval="5s",
            channels={"ops": {"webhook": receiver.url}},
            agents={"sleeper": {"command": "sleep $(tail -n 1)"}},
        )
        daemon = peers.with_children(kairos.start())
        steps = [*overhead(kairos, daemon)]
        peers.print_table(["Step", "Overhead, ms", "The daemon's CPU, ms"], steps)
        peers.print_table(["Parallel tasks of", "Seconds"], [*parallel(kairos)])
        printed = [flood(kairos, daemon[-1])]
        peers.print_table(["RSS before 1 GB of output, MiB", "At its peak", "Seconds"], printed)
        header = ["Waiting runs", "The daemon's CPU, ms per 5 s", "Threads", "RSS, MiB"]
        peers.print_table(header, [*waiting(kairos, daemon)])
        (kairos.root / "up.out").unlink()


if __name__ == "__main__":
    main()
