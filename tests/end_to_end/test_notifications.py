"""The real daemon between real senders and real channels."""

import html
import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from kairos_core.clock import rfc3339
from tests.support import servers
from tests.support.alert_load import kill_under_load, post
from tests.support.desktop import stand_in, start_bus, start_notification_server
from tests.support.full_disk import kept_full, small_disk
from tests.support.receiver import Receiver
from tests.support.tools import program
from tests.support.waiting import wait_for

NASTY = '-u <b>bold</b> & "quotes" \\n *stars*'


@pytest.fixture
def receiver(kairos):
    with Receiver() as started:
        kairos.configure(quiet_hours="off", channels={"ops": {"webhook": started.url}})
        yield started


def test_the_commands_list_acknowledge_mute_summarise_and_test(kairos, receiver):
    assert kairos.json("notify", "--test")[0]["ok"]
    kairos.start("responder")
    made = kairos.json("mute", "--project", "shop", "--for", "2h")
    post(kairos, "Hushed", project="shop")
    post(kairos, "Loud\x1b[2J", "Dirty", severity="medium")
    wait_for(lambda: all(a["decision"] for a in kairos.api.get("/api/v1/alerts")), "decisions")
    listed = kairos.run("alerts").stdout
    assert "muted" in listed.splitlines()[1]
    assert "\x1b" not in listed

    assert kairos.run("ack", "dirty").stdout == "Acknowledged 1 alert.\n"
    assert "Sent to ops" in kairos.run("summary", "--send").stdout
    assert receiver.alerts == ["Loud?[2J"]
    assert kairos.json("mute", "--end", str(made["id"])) == []
    receiver.wait_for("Hushed")

    receiver.status = 500
    assert "HTTP status 500" in kairos.run("notify", "--test", status=1).stdout
    [log] = (kairos.home.state / "logs").iterdir()
    assert "'Hushed': muted" in log.read_text()


@pytest.mark.parametrize("through_alertmanager", [True, False], ids=["webhook", "api v2"])
def test_an_alert_from_prometheus_reaches_ntfy_and_mail_and_so_does_its_end(
    kairos, through_alertmanager
):
    program("prometheus")
    ntfy, (mailpit, smtp) = servers.start_ntfy(kairos), servers.start_mailpit(kairos)
    channels = {
        "phone": {"url": f"ntfy://{ntfy.address}/topic"},
        "mail": {"url": f"mailto://{smtp}?from=kairos@example.org&to=me@example.org"},
    }
    kairos.configure(channels=channels, notifications={"pages_url": "https://kairos.example.org"})
    kairos.start("responder")
    token, target = kairos.token("ingest-token"), kairos.url().removeprefix("http://")
    if through_alertmanager:
        route = servers.alertmanager_config(f"{kairos.url()}/webhook", token)
        target = servers.start_alertmanager(kairos, route).address

    rules = kairos.root / "rules.yml"
    rule = {
        "alert": "ShopDown",
        # Fires until Kairos has sent a message on both channels.
        "expr": 'min(kairos_notifications_total{outcome="sent"}) == 0',
        "labels": {"severity": "page"},
        "annotations": {"summary": "Shop down\r\nBcc: eve@example.org", "description": NASTY},
    }
    rules.write_text(json.dumps({"groups": [{"name": "shop", "rules": [rule]}]}))
    scraped = [{"targets": [kairos.url().removeprefix("http://")]}]
    receivers = {"static_configs": [{"targets": [target]}], "authorization": {"credentials": token}}
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(rules)],
        "scrape_configs": [{"job_name": "kairos", "static_configs": scraped}],
        "alerting": {"alertmanagers": [receivers]},
    }
    servers.start_prometheus(kairos, config, "--rules.alert.resend-delay=5s")

    wait_for(
        lambda: len(servers.ntfy_messages(ntfy, "topic")) == len(servers.mail(mailpit)) == 2,
        seconds=120,
    )
    fired, ended = servers.ntfy_messages(ntfy, "topic")
    title = "Shop down Bcc: eve@example.org"
    assert (fired["title"], fired["priority"]) == (f"Critical: {title}", 5)
    assert (ended["title"], ended["priority"]) == (f"Resolved: {title}", 2)
    assert (fired["message"].splitlines()[0], fired["click"]) == (
        NASTY,
        "https://kairos.example.org/",
    )
    letter = servers.mail(mailpit)[0]
    assert (letter["Subject"], letter["Bcc"]) == (fired["title"], [])
    assert (letter["Text"].splitlines()[0], letter["HTML"]) == (NASTY, "")
    assert [alert["state"] for alert in kairos.json("alerts", "--all")] == ["resolved"]


def test_an_own_alert_whose_labels_change_behind_alertmanager_stays_one_episode(kairos, receiver):
    program("prometheus-alertmanager")
    kairos.start("responder")
    url, token = f"{kairos.url()}/webhook", kairos.token("ingest-token")
    route = servers.alertmanager_config(url, token, group_by=["..."])
    alertmanager, start = servers.start_alertmanager(kairos, route), rfc3339(time.time() - 60)

    def send(severity, **end):
        labels = {"alertname": "DiskFilling", "source": "kairos", "severity": severity}
        alertmanager.fetch("/api/v2/alerts", [{"labels": labels, "startsAt": start} | end])

    send("high")
    receiver.wait_for("DiskFilling")
    send("high", endsAt=rfc3339(time.time()))
    two_webhooks = b'alertmanager_notifications_total{integration="webhook"} 2'
    wait_for(lambda: two_webhooks in alertmanager.fetch("/metrics"), "the resolution")
    send("critical")
    receiver.wait_for("Critical: DiskFilling")
    assert [(a["id"], a["state"]) for a in kairos.json("alerts", "--all")] == [(1, "firing")]
    assert len(receiver.messages) == 2


def test_the_desktop_shows_text_as_text_a_glance_silently_and_opens_the_page(kairos):
    start_bus(kairos)
    opened = stand_in(kairos.root / "bin", "xdg-open")
    kairos.environment["PATH"] = f"{kairos.root / 'bin'}{os.pathsep}{kairos.environment['PATH']}"
    kairos.configure(quiet_hours="off")
    kairos.start("responder")
    wait_for(lambda: "no working channel" in kairos.output("responder"), "the warning")
    assert "no notification server" in kairos.run("notify", "--test", status=1).stdout

    shown = start_notification_server(kairos)
    words = {"summary": f"{NASTY} click me", "description": NASTY}
    labels = {"alertname": "Hot", "severity": "critical", "source": "kairos", "session": "api-1"}
    kairos.api.send("POST", "/api/v2/alerts", [{"labels": labels, "annotations": words}])
    [loud] = wait_for(shown, "a notification")
    assert (loud["title"], loud["urgency"]) == (f"Critical: {NASTY} click me", 2)
    assert loud["body"] == html.escape(NASTY, quote=False)
    assert wait_for(opened, "the page to open") == [[f"{kairos.url()}/sessions/api-1"]]

    post(kairos, "Uncommitted", severity="medium", source="kairos", watch="site")
    post(kairos, "DiskLow", severity="medium", source="kairos", resource="disk")
    [glance] = wait_for(lambda: shown()[1:], "the glance")
    assert (glance["title"], glance["urgency"], glance["silent"]) == ("DiskLow", 0, True)


def test_kill_9_loses_nothing_and_repeats_only_a_send_in_flight(kairos, receiver):
    survival = kill_under_load(kairos, receiver, kills=2)
    assert survival.acknowledged > 0
    assert survival.lost == 0
    assert survival.repeated_messages <= 2


@pytest.mark.parametrize("reserve", ["in use", "gone"])
def test_on_a_disk_kept_full_all_critical_alerts_go_out_and_a_session_is_asked(
    kairos, receiver, reserve
):
    state, asked = kairos.home.state, kairos.root / "asked"
    tool = {"name": "mybot", "command": r"^sleep 987\b", "deliver": f"cat > {asked}"}
    with small_disk(state, 96):
        kairos.configure(sessions={"tools": [tool]})
        kairos.spawn(["sleep", "987"], cwd=kairos.project("api"))
        daemon = kairos.start()
        wait_for(lambda: (state / "responder.db").stat().st_size > 8e6, "the reserve")
        if reserve == "gone":
            kairos.kill(daemon)
            for file in state.glob("*.db*"):
                file.unlink()
        with kept_full(state):
            if reserve == "gone":
                kairos.start()
            [session] = wait_for(lambda: kairos.api.get("/api/v1/sessions"), "the session")
            names = [f"Grave{number}" for number in range(100)]
            answers = [post(kairos, name) for name in names]
            post(kairos, "Writes", session=session["id"], resource="disk")
            wait_for(lambda: set(names) <= set(receiver.alerts), "all 100")
            wait_for(lambda: asked.exists() and "Kairos" in asked.read_text(), "the ask")
            assert {answer["on_disk"] for answer in answers} == {reserve == "in use"}
            assert ("degraded" in kairos.output()) == (reserve == "gone")
            assert kairos.api.get("/healthz")["healthy"]
        wait_for(lambda: post(kairos, "Grave0")["on_disk"], "the writing back")
        with closing(sqlite3.connect(state / "responder.db")) as file:
            [(stored,)] = file.execute("SELECT count(*) FROM episodes WHERE labels LIKE '%Grave%'")
        assert stored == 100


def test_a_damaged_database_is_set_aside_and_the_human_is_told(kairos, receiver):
    (kairos.home.state / "responder.db").write_text("not a database" * 1000)
    kairos.start("responder")
    [kept] = kairos.home.state.glob("responder.damaged-*.db")
    assert str(kept) in receiver.wait_for("database was damaged")["body"]
