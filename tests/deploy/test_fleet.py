"""Three hosts, Prometheus, Alertmanager and a central responder, on the shipped configuration."""

import json
import subprocess

import pytest

from tests.support.hurry import QUICK
from tests.support.installation import Installation
from tests.support.receiver import Receiver
from tests.support.servers import start_alertmanager, start_prometheus
from tests.support.tools import program
from tests.support.waiting import wait_for

TOKEN = "a-token-that-the-fleet-shares"
ALWAYS_AWAKE = {"override_for": ["critical", "high"]}
WRITER = "while [ ! -e stop ]; do head -c 4000000 /dev/zero > junk; sync junk; sleep 0.2; done"


def make_certificate(folder):
    files = {"certificate": str(folder / "ca.pem"), "key": str(folder / "key.pem")}
    command = [program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", "/CN=fleet", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-out", files["certificate"], "-keyout", files["key"]], check=True)
    return files


@pytest.fixture
def add_host(kairos):
    hosts = []

    def add(name, **settings):
        (kairos.root / name).mkdir()
        hosts.append(host := Installation(kairos.root / name))
        (host.home.state / "ingest-token").write_text(TOKEN)
        host.configure(**QUICK, host=name, notifications={"enabled": False}, **settings)
        return host

    yield add
    for host in hosts:
        host.close()


@pytest.fixture
def team(kairos):
    """The team's channel, on the centre."""
    with Receiver() as receiver:
        (kairos.home.state / "ingest-token").write_text(TOKEN)
        channels = {"team": {"webhook": receiver.url}}
        kairos.configure(host="centre", channels=channels, quiet_hours=ALWAYS_AWAKE)
        yield receiver


def stage_incident(host):
    """The session takes no messages, so its glance rises to an alert."""
    host.session("api", "sh", "-c", f"{WRITER}; sleep 600")
    return wait_for(lambda: host.json("asks"), "the ask")


@pytest.mark.timeout(600)
def test_the_team_hears_once_and_each_host_asks_only_its_own(
    own_network, kairos, deploy, add_host, team
):
    folder = deploy / "prometheus"
    tls, fleet = make_certificate(folder), {"forward_to": "http://127.0.0.1:9093"}
    ports = {"one": 24771, "two": 24772, "three": 24773}
    one, two, three = hosts = [
        add_host(name, listen=f"0.0.0.0:{port}", tls=tls, fleet=fleet)
        for name, port in ports.items()
    ]
    targets = [f"127.0.0.1:{port}" for port in ports.values()]
    (folder / "hosts.yml").write_text(json.dumps([{"targets": targets}]))
    for part in ("prometheus", "alertmanager"):
        (deploy / part / "ingest-token").write_text(TOKEN)
    kairos.configure(listen="127.0.0.1:24767")
    centre = kairos.start()
    start_alertmanager(kairos, deploy / "alertmanager/alertmanager.yml", port=9093)
    prometheus = start_prometheus(kairos, folder / "fleet.yml")
    daemons = [host.start() for host in hosts]
    for other in (kairos, three):
        other.session("api", "sleep", "900")

    def scraped():
        return len(prometheus.json("/api/v1/query?query=up==1")["data"]["result"]) == 3

    def told_of(host):
        return [m for m in team.messages if host in m["title"] and "disk" in m["title"]]

    stage_incident(one)
    [message] = wait_for(lambda: told_of("one"), "the team to hear")
    assert "Could not be asked" in message["body"]
    assert kairos.json("asks") == two.json("asks") == three.json("asks") == []

    wait_for(scraped, "Prometheus to scrape every host over TLS")
    three.kill(daemons[2])
    kairos.kill(centre)
    assert len(stage_incident(two)) == 1
    kairos.start()
    wait_for(lambda: told_of("two"), "the alert that waited")
    wait_for(lambda: "KairosDown" in team.alerts, "the dead host's alert", seconds=240)
    assert targets[2] in team.wait_for("KairosDown")["title"]
    assert (len(told_of("one")), len(told_of("two"))) == (1, 1)


def test_sent_straight_to_the_centre_even_an_alert_that_came_and_went_arrives(
    kairos, add_host, team
):
    kairos.configure(tls=(tls := make_certificate(kairos.root)))
    centre = kairos.start("responder")
    url = kairos.url()
    kairos.kill(centre)
    host = add_host("one", fleet={"forward_to": url, "token": TOKEN, "trust": tls["certificate"]})
    host.start()
    stage_incident(host)
    (host.project("api") / "stop").touch()
    wait_for(lambda: host.json("asks")[0]["recovered_at"], "recovery")
    assert "alerts are waiting" in host.run("doctor").stdout

    kairos.configure(listen=url.removeprefix("https://"))
    kairos.start("responder")
    [alert] = wait_for(lambda: kairos.json("alerts", "--all"), "the alert")
    assert (alert["state"], alert["labels"]["host"]) == ("resolved", "one")
    assert alert["labels"]["ask"] == "unreachable"
