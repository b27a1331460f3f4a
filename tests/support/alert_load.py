"""Posting alerts to a real daemon, and killing it meanwhile."""

import itertools
import random
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from kairos_core.errors import KairosError
from tests.support.installation import Installation
from tests.support.receiver import Receiver
from tests.support.waiting import wait_for


@contextmanager
def responder_bench():
    """For benchmarks, which have no fixtures: an installation with a webhook as its channel."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as root, Receiver() as receiver:
        kairos = Installation(Path(root))
        kairos.configure(quiet_hours="off", channels={"ops": {"webhook": receiver.url}})
        try:
            yield kairos, receiver
        finally:
            with redirect_stdout(None):
                kairos.close()


def post(kairos, *names, severity="critical", **labels):
    body = [{"labels": {"alertname": name, "severity": severity} | labels} for name in names]
    return kairos.api.send("POST", "/api/v2/alerts", body)


@dataclass(frozen=True)
class Survival:
    acknowledged: int
    lost: int
    messages: int
    # The most messages with an already delivered alert in them, after any one kill.
    repeats_per_kill: int
    repeated_messages: int


def kill_under_load(kairos, receiver, kills, seed=1):
    """Two senders post batches and single alerts while the responder is killed at random."""
    chance, numbers, acknowledged = random.Random(seed), itertools.count(), []
    # Slow enough for kills to land in the middle of a send.
    receiver.delay = 0.05

    def send(size, severity, stop):
        while not stop.wait(0.01):
            names = [f"A{next(numbers)}" for _ in range(size)]
            try:
                post(kairos, *names, severity=severity)
            except (KairosError, ValueError):
                continue
            acknowledged.extend(names)

    killed_at = []
    for _ in range(kills):
        daemon, stop, before = kairos.start("responder"), threading.Event(), len(acknowledged)
        senders = [
            threading.Thread(target=send, args=(size, severity, stop))
            for size, severity in ((1, "critical"), (10, "high"))
        ]
        for sender in senders:
            sender.start()
        wait_for(lambda before=before: len(acknowledged) > before, "the first answer")
        time.sleep(chance.uniform(0, 0.8))
        kairos.kill(daemon)
        killed_at.append(time.time())
        stop.set()
        for sender in senders:
            sender.join()

    kairos.start("responder")
    wait_for(lambda: _is_drained(kairos), "the outbox to empty", 120)
    seen, repeats = set(), Counter()
    for request, message in zip(receiver.requests, receiver.messages, strict=True):
        if seen.intersection(message["alerts"]):
            repeats[sum(moment < request.at for moment in killed_at)] += 1
        seen.update(message["alerts"])
    lost = len(set(acknowledged) - seen)
    worst = max(repeats.values(), default=0)
    return Survival(len(acknowledged), lost, len(receiver.requests), worst, repeats.total())


def _is_drained(kairos):
    decisions = {alert["decision"] for alert in kairos.api.get_all("/api/v1/alerts")}
    return all(
        decision.startswith("told") and "not delivered" not in decision for decision in decisions
    )
