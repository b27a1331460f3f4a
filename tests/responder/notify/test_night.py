from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from kairos_core.alerts import Severity
from kairos_core.units import DAY, HOUR, MINUTE
from kairos_responder.notices import Notice
from kairos_responder.notify.silencing import mute
from tests.support.notifier import Desk, titles
from tests.support.receiver import Receiver

ZONE = ZoneInfo("America/New_York")
# The day of each morning: an ordinary one, the clocks going forward, and going back.
MORNINGS = [(2027, 1, 12), (2027, 3, 14), (2027, 11, 7)]


def local(morning, hour, minute=0):
    year, month, day = morning
    return datetime(year, month, day - (hour > 12), hour, minute, tzinfo=ZONE).timestamp()


def run_until(desk, moment):
    return desk.run(moment - desk.clock.now())


@pytest.mark.parametrize("morning", MORNINGS)
@pytest.mark.parametrize("mishap", [None, "restart at 06:59", "sleep until 09:30"])
def test_a_night_is_one_message_and_one_summary(desk, morning, mishap):
    desk.configure(quiet_hours={"timezone": ZONE.key})
    desk.clock.sleep(local(morning, 22, 59) - desk.clock.now())
    run_until(desk, local(morning, 23))
    for number in range(15):
        alert = desk.fire(f"Minor{number}", ("medium", "high")[number % 2])
        if number == 2:
            # Early enough for its cool-down to end before the night does.
            desk.fire("Grave", "critical")
        desk.run(20 * MINUTE)
        if number % 3 == 0:
            desk.resolve(alert)
    run_until(desk, local(morning, 6, 59))
    if mishap == "restart at 06:59":
        desk.restart()
    desk.run(59)
    assert titles(desk.receiver.messages) == ["Critical: Grave"]

    if mishap == "sleep until 09:30":
        desk.clock.sleep(local(morning, 9, 30) - desk.clock.now())
    [summary] = desk.run()
    assert summary["title"] == "Kairos summary: 11 need you, 5 ended"
    assert sorted(summary["alerts"]) == sorted(["Grave", *(f"Minor{n}" for n in range(15))])
    lines = summary["body"].splitlines()
    assert lines[:2] == ["- Critical: Grave", "- Alert: Minor1"]
    assert lines[-1] == "Cleared (5): Minor3; Minor9; Minor0; Minor6; Minor12"
    desk.restart()
    assert run_until(desk, local(morning, 12)) == []


def test_there_is_no_summary_when_there_is_nothing(desk):
    desk.fire(severity="low")
    assert desk.run(DAY) == []


def test_a_glance_is_in_one_summary_and_an_alert_in_each(desk):
    desk.configure(notifications={"cool_down": "7d", "intake": {"default_lease": "7d"}})
    desk.fire("Glance", "medium")
    desk.fire("Alert")
    assert [m["alerts"] for m in desk.run(2 * DAY)] == [["Alert"], ["Alert", "Glance"], ["Alert"]]


def test_the_end_of_an_alert_in_a_summary_is_told(desk):
    desk.clock.sleep(12 * HOUR)
    alert = desk.fire()
    desk.run(8 * HOUR)
    desk.resolve(alert)
    assert titles(desk.run()) == ["Resolved: Trouble"]


def test_an_alert_that_ends_in_the_night_wakes_no_one(desk):
    alert = desk.fire()
    desk.run()
    desk.clock.sleep(12 * HOUR)
    desk.resolve(alert)
    assert desk.run(7 * HOUR - MINUTE) == []
    assert titles(desk.run(2 * MINUTE)) == ["Kairos summary: nothing needs you, 1 ended"]


def test_what_arrives_on_waking_joins_the_summary(desk):
    desk.run()
    desk.clock.sleep(21 * HOUR)
    desk.fire()
    assert titles(desk.run(MINUTE)) == ["Kairos summary: 1 needs you"]


def test_moving_quiet_hours_brings_no_second_summary_that_day(desk):
    desk.fire("First", "medium")
    assert len(desk.run(20 * HOUR)) == 1
    desk.configure(quiet_hours={"start": "8:00", "end": "9:00"})
    desk.fire("Second")
    assert titles(desk.run(2 * HOUR)) == ["Second"]


def test_switching_quiet_hours_off_releases_what_they_held(desk):
    desk.clock.sleep(12 * HOUR)
    desk.fire()
    desk.notifier.tell(Notice("A run failed", "", Severity.HIGH, "run 1"))
    assert desk.run() == []
    desk.configure(quiet_hours={"enabled": False})
    told = str(desk.run(MINUTE))
    assert "Trouble" in told
    assert "A run failed" in told
    desk.restart()
    assert "A run failed" not in str(desk.run(DAY))


def test_with_quiet_hours_off_alerts_never_wait_and_glances_still_get_their_summary(desk):
    desk.configure(quiet_hours={"enabled": False})
    desk.run()
    desk.clock.sleep(15 * HOUR)
    desk.fire("Minor", "medium")
    alert = desk.fire()
    assert titles(desk.run()) == ["Trouble"]
    desk.resolve(alert)
    assert len(desk.run()) == 1
    [summary] = desk.run(5 * HOUR)
    assert summary["alerts"] == ["Minor"]


def test_a_restart_in_the_morning_leaves_the_nights_notices_to_the_summary(desk):
    desk.run()
    desk.clock.sleep(12 * HOUR)
    desk.notifier.tell(Notice("A run failed", "", Severity.HIGH, "run 1"))
    desk.clock.sleep(9 * HOUR)
    desk.restart()
    assert titles(desk.run()) == ["Kairos summary: 1 needs you"]


def test_override_for_lists_what_gets_through(desk):
    desk.configure(quiet_hours={"override_for": ["high"]})
    desk.clock.sleep(12 * HOUR)
    desk.fire("Grave", "critical")
    desk.fire("Lesser")
    assert titles(desk.run()) == ["Lesser"]


def test_the_summary_on_request_goes_in_the_night_and_is_not_said_twice(desk):
    desk.clock.sleep(12 * HOUR)
    desk.fire("Glance", "medium")
    desk.episodes.receive([replace(desk.fire("Gone"), resolved=True)])
    desk.run()
    assert desk.notifier.send_summary()[1] == ["ops"]
    assert [message["alerts"] for message in desk.run()] == [["Glance", "Gone"]]
    assert desk.notifier.send_summary()[1] == []
    assert desk.run(8 * HOUR) == []


def test_patterns_close_the_summary_however_long_it_is(home, clock, receiver):
    desk = Desk(home, clock, receiver, patterns=lambda: ["a and b fail at 03:00: stagger them."])
    clock.sleep(19 * HOUR - MINUTE)
    alerts = [desk.fire(f"Ärger {number} " + "ü" * 50) for number in range(300)]
    desk.resolve(alerts[0])
    [summary] = desk.run(2 * MINUTE)
    assert len(summary["alerts"]) == 300
    assert len(summary["body"].encode()) <= 4000
    *_, more, _, cleared, pattern = summary["body"].splitlines()
    assert more.endswith("more; see `kairos alerts`")
    assert cleared.startswith("Cleared (1): Ärger 0")
    assert pattern.endswith("stagger them.")


def test_each_channel_gets_the_part_of_the_summary_that_it_takes(desk):
    with Receiver() as phone, Receiver() as pager:
        desk.configure(
            channels={
                "phone": {"webhook": phone.url, "severities": ["critical", "high"]},
                "pager": {"webhook": pager.url, "severities": ["critical"]},
            }
        )
        desk.clock.sleep(19 * HOUR - MINUTE)
        desk.fire("Alert")
        desk.fire("Glance", "medium")
        desk.run(2 * MINUTE)
        assert (desk.receiver.alerts, phone.alerts) == (["Alert", "Glance"], ["Alert"])
        assert pager.messages == []


def test_muted_alerts_alone_bring_no_summary_and_are_told_when_the_mute_ends(desk):
    mute(desk.context, 22 * HOUR, None)
    desk.fire()
    assert desk.run(21 * HOUR) == []
    assert titles(desk.run(2 * HOUR)) == ["Trouble"]
