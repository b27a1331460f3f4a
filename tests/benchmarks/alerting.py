"""Taking alerts in and getting them out, beside Alertmanager.

Both get new critical alerts over loopback, on 2 kept-alive connections for 4 seconds, and pass
them to the same webhook receiver; Alertmanager with no `group_wait`. Kairos commits each request
before it answers, and Alertmanager keeps alerts in memory only. CPU is the server's until every
alert has been delivered. Latency runs from just before a post to the receiver's having the
message, for 10 alerts a second apart. The outage is the receiver's port closed for a minute, with
an alert each second.
"""

import http.client
import itertools
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.peers import cpu_ms, print_table, with_children
from tests.support import servers
from tests.support.alert_load import responder_bench
from tests.support.waiting import wait_for

SECONDS = 4
CONNECTIONS = 2
NUMBERS = itertools.count()


class Subject:
    def __init__(self, name, kairos, receiver):
        self._receiver, self._read, self._delivered = receiver, 0, {}
        if name == "Kairos":
            process = kairos.start("responder")
            self._address, token = kairos.url().removeprefix("http://"), kairos.token()
        else:
            token = "unused"
            config = servers.alertmanager_config(receiver.url, token, group_by=["batch"])
            config["route"]["group_interval"] = "5s"
            server = servers.start_alertmanager(kairos, config)
            process, self._address = server.process, server.address
        self.processes = with_children(process)
        self._headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}

    def connect(self):
        return http.client.HTTPConnection(self._address)

    def post(self, connection, size, group):
        names = [f"A{next(NUMBERS)}" for _ in range(size)]
        labels = {"severity": "critical", "instance": "db-1:9100", "batch": str(group)}
        body = [
            {"labels": {"alertname": name} | labels, "annotations": {"summary": f"{name} is down"}}
            for name in names
        ]
        connection.request("POST", "/api/v2/alerts", json.dumps(body), self._headers)
        response = connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return names

    def delivered_at(self, names):
        """Waits for all of them, and returns when the last arrived."""

        def all_there():
            for request in self._receiver.requests[self._read :]:
                self._read += 1
                for alert in json.loads(request.body)["alerts"]:
                    name = alert if isinstance(alert, str) else alert["labels"]["alertname"]
                    self._delivered.setdefault(name, request.at)
            return all(name in self._delivered for name in names)

        wait_for(all_there, "every alert", 120)
        return max(self._delivered[name] for name in names)


def throughput(subject, size):
    def keep_posting(_):
        connection, names = subject.connect(), []
        while time.monotonic() < began + SECONDS:
            names += subject.post(connection, size, group=0)
        return names

    before, began = cpu_ms(subject.processes), time.monotonic()
    with ThreadPoolExecutor(CONNECTIONS) as threads:
        names = list(itertools.chain(*threads.map(keep_posting, range(CONNECTIONS))))
    rate = len(names) / (time.monotonic() - began)
    subject.delivered_at(names)
    return f"{rate:,.0f}", f"{(cpu_ms(subject.processes) - before) * 1000 / len(names):,.0f}"


def latency(subject):
    delays = []
    for number in range(10):
        began = time.time()
        delays.append(subject.delivered_at(subject.post(subject.connect(), 1, number)) - began)
        time.sleep(1)
    return [f"{1000 * figure(delays):,.0f}" for figure in (statistics.median, max)]


def outage(subject, receiver):
    receiver.stop()
    names = []
    for _ in range(60):
        names += subject.post(subject.connect(), 1, group=0)
        time.sleep(1)
    receiver.start()
    back = time.time()
    return len(names), f"{subject.delivered_at(names) - back:.1f}"


def measure(name, method, *arguments):
    with responder_bench() as (kairos, receiver):
        return method(Subject(name, kairos, receiver), *arguments)


def main():
    both = ("Kairos", "Alertmanager")
    print_table(
        ("Intake", "Batch", "Alerts a second", "CPU µs an alert"),
        [(name, size, *measure(name, throughput, size)) for size in (100, 1) for name in both],
    )
    print_table(
        ("Arrival to send", "Median, ms", "Worst, ms"),
        [(name, *measure(name, latency)) for name in both],
    )
    with responder_bench() as (kairos, receiver):
        row = ("Kairos", *outage(Subject("Kairos", kairos, receiver), receiver))
    print_table(("A minute's outage", "Alerts", "All there, seconds after the return"), [row])


if __name__ == "__main__":
    main()
