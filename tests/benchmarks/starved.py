"""Kairos when it is needed: starved of CPU and short of memory.

The daemon shares a 400 MB memory limit with a session that holds all but 4% of what is left and
reads a 600 MB file over and over, while 16 processes spin on each core. For a minute, a critical
alert is posted every two seconds, and its time until the webhook has it is taken.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

from tests.benchmarks import peers
from tests.support.alert_load import post
from tests.support.culprits.small_machine import SmallMachine
from tests.support.installation import KAIROS
from tests.support.receiver import Receiver
from tests.support.waiting import wait_for

LIMIT = 400e6
ALERTS = 30
HOG = """
import sys
held = bytearray(b"x") * int(sys.argv[1])
while True:
    with open("large", "rb", buffering=0) as file:
        while file.read(2**16):
            pass
"""


def main():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root, Receiver() as receiver:
        kairos = SmallMachine(Path(root))
        try:
            row = _measure(kairos, receiver)
        finally:
            with redirect_stdout(None):
                kairos.close()
    header = ["Alerts sent", "Median delay, s", "Worst delay, s", "Oldest sample, s"]
    peers.print_table([*header, "Memory available, MB", "Session asked"], [row])


def _measure(kairos, receiver):
    channels = {"ops": {"webhook": receiver.url}}
    kairos.configure(sample_interval="5s", quiet_hours="off", channels=channels)
    limited = kairos.limit_memory(LIMIT)
    kairos.spawn([*limited, KAIROS, "up"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_for(lambda: kairos.run("alerts", status=None).returncode == 0, "Kairos to start")
    with (kairos.project("hog") / "large").open("wb") as file:
        file.truncate(600_000_000)
    time.sleep(6)
    held = _gauge(kairos, "kairos_host_memory_available_bytes") - 0.04 * LIMIT - 25e6
    hog = [KAIROS, "run", "--name", "hog", "--", sys.executable, "-c", HOG, str(int(held))]
    kairos.spawn([*limited, *hog], cwd=kairos.project("hog"))
    for _ in range(16 * os.cpu_count()):
        kairos.spawn(["sh", "-c", "while :; do :; done"])
    time.sleep(15)
    posted, ages = {}, []
    for number in range(ALERTS):
        posted[f"A{number}"] = time.time()
        post(kairos, f"A{number}")
        ages.append(time.time() - _gauge(kairos, "kairos_sample_timestamp_seconds"))
        time.sleep(2)
    wait_for(lambda: posted.keys() <= set(receiver.alerts), "every alert")
    delays = [
        request.at - posted[name]
        for request, message in zip(receiver.requests, receiver.messages, strict=True)
        for name in posted.keys() & message["alerts"]
    ]
    seconds = (f"{s:.2f}" for s in (statistics.median(delays), max(delays), max(ages)))
    available = _gauge(kairos, "kairos_host_memory_available_bytes") / 1e6
    kairos.api.send("POST", "/api/v1/asks", {"session": "hog"})
    asked = bool(kairos.api.send("POST", "/api/v1/inbox", {"session": "hog"}))
    return [f"{len(delays)} of {ALERTS}", *seconds, f"{available:.0f}", "yes" if asked else "no"]


def _gauge(kairos, name):
    return next(s.value for s in peers.samples_of(peers.scrape(kairos.url())) if s.name == name)


if __name__ == "__main__":
    main()
