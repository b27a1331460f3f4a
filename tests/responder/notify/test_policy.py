import logging
from dataclasses import replace

import pytest

from kairos_core.alerts import Alert, Severity
from kairos_core.errors import NotFoundError
from kairos_core.units import HOUR, MINUTE
from kairos_responder.notify.silencing import acknowledge, mute, unmute
from tests.support.notifier import Desk, titles
from tests.support.receiver import Receiver


@pytest.mark.parametrize(
    ("label", "sent_as"),
    [
        ("PAGE", "critical"),
        ("Critical", "critical"),
        ("warning", "high"),
        ("", "high"),
        ("medium", None),
        ("info", None),
    ],
)
def test_the_severity_decides_what_is_sent_at_once(desk, label, sent_as):
    desk.fire(severity=label)
    assert [message["severity"] for message in desk.run()] == [sent_as] * bool(sent_as)


def test_a_critical_alert_waits_for_nothing(desk):
    desk.fire(severity="critical")
    assert titles(desk.run(0)) == ["Critical: Trouble"]


def test_a_message_says_what_who_how_long_is_left_and_what_to_do(desk):
    desk.configure(notifications={"pages_url": "https://kairos.example.org/"})
    words = {"summary": "Disk filling", "description": "api wrote 40 GB.", "advice": "Stop api."}
    desk.fire("DiskFilling", "high", words | {"seconds_left": "1200"}, source="kairos", mount="/")
    desk.episodes.note(1, "ask api-1", "api was asked at 12:00.")
    [message] = desk.run()
    assert message["title"] == "Disk filling"
    assert message["body"].splitlines() == [
        "About 20 minutes left.",
        "api wrote 40 GB.",
        "api was asked at 12:00.",
        "Stop api.",
    ]
    assert message["url"] == "https://kairos.example.org/hardware"
    assert message["alerts"] == ["DiskFilling"]


def test_an_alert_from_another_host_names_it(desk):
    desk.configure(host="centre")
    desk.fire("Near", host="centre")
    assert titles(desk.run()) == ["Near"]
    desk.fire("Far", host="build-7")
    assert titles(desk.run()) == ["build-7: Far"]


def test_an_alert_that_goes_on_is_repeated_only_after_the_cool_down(desk):
    alert = desk.fire()
    desk.run()
    desk.episodes.receive([replace(alert, annotations={"value": "7"})])
    desk.restart()
    assert desk.run(6 * HOUR - MINUTE) == []
    assert titles(desk.run(2 * MINUTE)) == ["Still: Trouble"]


def test_the_cool_down_annotation_replaces_the_setting(desk):
    desk.fire(annotations={"cool_down": "600"})
    assert len(desk.run(25 * MINUTE)) == 3


def test_a_rise_in_severity_is_told_within_the_cool_down(desk):
    desk.fire(severity="medium", source="kairos")
    assert desk.run() == []
    desk.episodes.set_level(1, Severity.HIGH, "unanswered")
    assert titles(desk.run()) == ["Trouble"]
    desk.fire(severity="critical", source="kairos")
    assert titles(desk.run()) == ["Critical: Trouble"]


def test_whoever_was_told_is_told_of_the_end_and_no_one_else(desk):
    with Receiver() as pager:
        desk.configure(channels={"pager": {"webhook": pager.url, "severities": "critical"}})
        alert = desk.fire()
        desk.run(10 * MINUTE)
        desk.resolve(alert)
        desk.resolve(alert)
        [message] = desk.run()
        assert (message["title"], message["silent"]) == ("Resolved: Trouble", True)
        assert "10 minutes" in message["body"]
        assert pager.messages == []


def test_an_alert_that_came_and_went_in_an_instant_is_still_heard_of(desk):
    desk.resolve(desk.fire(severity="critical"))
    assert titles(desk.run()) == ["Resolved: Trouble"]


def test_a_flapping_alert_is_told_once(desk):
    for _ in range(5):
        alert = desk.fire()
        desk.run(MINUTE)
        desk.resolve(alert)
        desk.run(MINUTE)
    assert titles(desk.receiver.messages) == ["Trouble", "Resolved: Trouble"]
    assert "(4 times)" in desk.notifier.summary().message(2000).body


def test_a_critical_alert_that_keeps_coming_back_is_told_when_it_stays(desk):
    for _ in range(5):
        alert = desk.fire(severity="critical")
        desk.run(MINUTE)
        desk.resolve(alert)
        desk.run(MINUTE)
    assert titles(desk.receiver.messages) == ["Critical: Trouble", "Resolved: Trouble"] * 2
    desk.fire(severity="critical")
    assert titles(desk.run(11 * MINUTE)) == ["Critical: Trouble"]


def test_a_lapse_is_told_as_no_recovery_and_the_same_alert_is_not_told_anew(desk):
    alert = desk.fire()
    desk.episodes.receive([replace(alert, ends_at=desk.clock.now() + MINUTE)])
    assert titles(desk.run(2 * MINUTE)) == ["Trouble", "No longer reported: Trouble"]
    desk.episodes.receive([replace(alert, ends_at=desk.clock.now() + MINUTE)])
    assert desk.run(2 * MINUTE) == []
    desk.resolve(alert)
    assert titles(desk.run()) == ["Resolved: Trouble"]


def test_an_acknowledgement_lasts_until_the_end(desk):
    alert = desk.fire()
    desk.run()
    assert acknowledge(desk.context, ["trouble"]) == [1]
    assert desk.run(20 * HOUR) == []
    desk.resolve(alert)
    assert titles(desk.run()) == ["Resolved: Trouble"]
    desk.fire()
    assert titles(desk.run()) == ["Trouble"]


def test_an_acknowledged_glance_is_still_told_when_it_turns_critical(desk):
    desk.fire(severity="medium", source="kairos")
    acknowledge(desk.context, None)
    desk.fire(severity="high", source="kairos")
    assert desk.run() == []
    desk.fire(severity="critical", source="kairos")
    assert titles(desk.run()) == ["Critical: Trouble"]


def test_acknowledging_a_misspelt_name_suggests_the_right_one(desk):
    desk.fire("DiskFilling")
    with pytest.raises(NotFoundError, match="did you mean 'DiskFilling'"):
        acknowledge(desk.context, ["diskfiling"])


@pytest.mark.parametrize(
    "names",
    [
        {"alert": "target"},
        {"alert": "1"},
        {"session": "api-1"},
        {"session": "API"},
        {"project": "shop"},
        {"rule": "leak"},
    ],
)
def test_a_mute_silences_what_it_names_until_it_ends(desk, names):
    labels = {"session": "api-1", "project": "shop", "rule": "leak", "name": "api"}
    desk.episodes.receive([Alert({"alertname": "Target"} | labels, desk.clock.now())])
    assert mute(desk.context, HOUR, **{"alert": None} | names).firing == 1
    desk.fire("Other", session="web-1", project="blog", rule="ceiling")
    assert titles(desk.run(HOUR - MINUTE)) == ["Other"]
    assert desk.decisions()["Target"] == "muted"
    assert titles(desk.run(2 * MINUTE)) == ["Target"]


def test_a_mute_of_everything_survives_a_restart_and_can_be_ended(desk):
    made = mute(desk.context, HOUR, None)
    desk.restart()
    desk.fire(severity="critical")
    assert desk.run() == []
    unmute(desk.context, made.id)
    assert titles(desk.run()) == ["Critical: Trouble"]


def test_an_alert_that_came_and_went_while_muted_is_in_the_summary(desk):
    mute(desk.context, HOUR, None)
    alert = desk.fire()
    desk.run()
    desk.resolve(alert)
    [summary] = desk.run(20 * HOUR)
    assert summary["alerts"] == ["Trouble"]
    assert summary["body"] == "Cleared (1): Trouble"


def test_a_hold_ends_with_its_author_s_note_or_its_time_and_spares_critical_alerts(desk):
    desk.notifier.hold_for("triage", lambda episode: MINUTE)
    for name in ("Lowered", "Noted", "Forgotten"):
        desk.fire(name)
    desk.fire("Grave", "critical")
    assert titles(desk.run()) == ["Critical: Grave"]
    desk.episodes.set_level(1, Severity.LOW, "noise")
    desk.episodes.note(2, "triage", "")
    assert titles(desk.run()) == ["Noted"]
    assert titles(desk.run(MINUTE)) == ["Forgotten"]


def test_a_host_that_tells_no_one_is_not_nagged(desk):
    desk.configure(notifications={"enabled": False})
    desk.fire(severity="critical")
    assert desk.run(20 * HOUR) == []
    assert [check.status for check in desk.notifier.checks()] == ["ok"]


def test_observing_sends_nothing_and_says_what_it_would(home, clock, receiver, caplog):
    desk = Desk(home, clock, receiver, observe=True)
    desk.fire()
    assert desk.run() == []
    assert "would tell ops (high): Trouble" in caplog.messages


def test_each_decision_is_logged_with_its_reason(desk, caplog):
    caplog.set_level(logging.INFO)
    for number in range(30):
        desk.fire(f"Cosmetic{number}", "low")
    desk.run()
    assert "alert 1, low, 'Cosmetic0': low, so only logged" in caplog.messages
    assert "alerts 21-30: low, so only logged" in caplog.messages
