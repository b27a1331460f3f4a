import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.alerts import Severity
from kairos_core.errors import BadInputError, NotFoundError
from kairos_core.units import HOUR, MINUTE
from kairos_responder.notices import Notice
from kairos_responder.notify.channels.transport import SendError
from kairos_responder.notify.channels.webhook import call_url
from kairos_responder.notify.messages import MAX_TITLE, Message, combine
from kairos_responder.notify.silencing import mute
from tests.support.notifier import titles
from tests.support.receiver import Receiver


@pytest.mark.parametrize("severity", ["high", "critical"])
def test_a_storm_becomes_a_few_messages_that_name_every_alert(desk, severity):
    names = [f"Node{number}" for number in range(600)]
    for start in range(0, 600, 10):
        for name in names[start : start + 10]:
            desk.fire(name, severity)
        desk.run(0.2)
    desk.run(MINUTE)
    assert sorted(desk.receiver.alerts) == sorted(names)
    assert len(desk.receiver.messages) <= 8
    assert all(len(message["body"].encode()) <= 4000 for message in desk.receiver.messages)


def test_a_storm_of_lesser_alerts_does_not_delay_a_critical_one(desk):
    desk.configure(channels={"ops": {"per_minute": 4}})
    for number in range(40):
        desk.fire(f"Node{number}")
        desk.run(1)
    desk.fire("Grave", "critical")
    [message] = desk.run(0)
    assert message["title"].startswith("Critical: Grave (and ")


def test_a_channel_s_rate_limit_holds(desk):
    desk.configure(channels={"ops": {"per_minute": 4}})
    for number in range(11):
        desk.fire(f"Grave{number}", "critical")
        desk.run(5)
    assert len(desk.receiver.messages) == 4
    desk.run(10)
    assert len(desk.receiver.alerts) == 11


def test_after_a_minute_s_outage_everything_arrives_within_fifteen_seconds(desk):
    desk.receiver.status = 503
    desk.fire("Stays")
    passing = desk.fire("Passes")
    desk.run(30)
    desk.resolve(passing)
    desk.run(30)
    assert 5 < desk.receiver.refused < 15
    [check, overall] = desk.notifier.checks()
    assert (check.status, check.finding) == ("problem", "it answered with HTTP status 503")
    assert overall.finding.startswith("no working channel")
    desk.receiver.status = 200
    [message] = desk.run(15)
    assert message["alerts"] == ["Stays", "Passes"]
    assert "Resolved: Passes" in message["body"]
    assert [check.status for check in desk.notifier.checks()] == ["ok"]


def test_retry_after_is_obeyed(desk):
    desk.receiver.status, desk.receiver.answer_headers = 429, {"Retry-After": "40"}
    desk.fire(severity="critical")
    desk.run(1)
    desk.receiver.status = 200
    assert desk.run(38) == []
    assert len(desk.run(2)) == 1


@pytest.mark.parametrize(("header", "wait"), [("Fri, 31 Dec 2100 23:59:59 GMT", 3600), ("soon", 0)])
def test_retry_after_may_be_a_date_or_nonsense(receiver, header, wait):
    receiver.status, receiver.answer_headers = 503, {"Retry-After": header}
    with pytest.raises(SendError) as raised:
        call_url("GET", receiver.url, 30)
    assert raised.value.retry_after == wait


def test_a_hanging_channel_delays_no_other(desk):
    with Receiver() as hanging:
        hanging.answering.clear()
        desk.configure(
            channels={"hanging": {"webhook": hanging.url}}, notifications={"send_timeout": "60s"}
        )
        desk.fire(severity="critical")
        desk.notifier.tick()
        desk.notifier.delivery.tick()
        desk.receiver.wait_for("Trouble")
        assert hanging.messages == []
        hanging.answering.set()
        hanging.wait_for("Trouble")
        desk.notifier.close()


def test_what_was_queued_survives_a_restart_and_what_went_is_not_repeated(desk):
    desk.fire("Went")
    desk.run()
    desk.receiver.status = 503
    desk.fire("Queued")
    desk.run()
    assert desk.decisions()["Queued"] == "told on ops; not delivered yet"
    desk.receiver.status = 200
    desk.restart()
    assert titles(desk.run()) == ["Queued"]


def test_a_channel_that_comes_back_in_the_night_wakes_no_one(desk):
    desk.receiver.status = 503
    desk.fire()
    desk.run()
    desk.clock.sleep(12 * HOUR)
    desk.receiver.status = 200
    assert desk.run(HOUR) == []


def test_what_a_removed_channel_never_got_goes_to_the_one_that_replaces_it(desk):
    desk.receiver.status = 404
    alert = desk.fire()
    desk.run()
    with Receiver() as new:
        desk.configure(channels=None)
        desk.configure(channels={"new": {"webhook": new.url}})
        desk.run()
        desk.resolve(alert)
        desk.run()
        assert titles(new.messages) == ["Trouble", "Resolved: Trouble"]


def test_a_message_that_never_goes_is_dropped_in_the_end_and_counted(desk):
    desk.configure(notifications={"give_up_after": "2m"})
    desk.receiver.status = 404
    desk.fire()
    desk.run(5 * MINUTE)
    samples = [sample for metric in desk.notifier.collect() for sample in metric.samples]
    values = {sample.labels.get("outcome", "queued"): sample.value for sample in samples}
    assert values == {"sent": 0, "failed": desk.receiver.refused, "dropped": 1, "queued": 0}


def test_an_end_that_comes_just_before_the_send_is_told_once(desk):
    alert = desk.fire(severity="critical")
    desk.notifier.tick()
    desk.resolve(alert)
    desk.notifier.deliver_due()
    desk.run()
    assert titles(desk.receiver.messages) == ["Critical: Trouble", "Resolved: Trouble"]


def test_a_notice_is_told_once_for_its_key(desk):
    for _ in range(2):
        desk.notifier.tell(Notice("Backup failed", "It needs you.", Severity.HIGH, "run 1"))
        desk.run()
        desk.restart()
    [message] = desk.receiver.messages
    assert (message["body"], message["alerts"]) == ("It needs you.", [])


def test_a_notice_is_undone_with_its_caller_s_transaction(desk):
    with pytest.raises(ZeroDivisionError), desk.context.database.transaction():
        _ = desk.notifier.tell(Notice("Paused", "", Severity.CRITICAL, "brake")) or 1 / 0
    assert desk.run() == []


def test_a_notice_in_the_night_waits_for_the_summary(desk):
    desk.clock.sleep(19 * HOUR - MINUTE)
    desk.notifier.tell(Notice("Backup failed", "The disk is gone.", Severity.HIGH, "run 1"))
    assert desk.run(55) == []
    assert [m["body"] for m in desk.run(10)] == ["- Alert: Backup failed (The disk is gone.)"]


def test_a_change_of_settings_cannot_silence_its_own_report(desk):
    before = desk.settings.channels
    desk.configure(channels=None, notifications={"enabled": False})
    mute(desk.context, HOUR, None)
    desk.notifier.tell(Notice("Channels changed", "", Severity.HIGH, "change", channels=before))
    desk.restart()
    assert titles(desk.run()) == ["Channels changed"]


def test_a_change_of_settings_in_the_night_is_reported_on_the_old_channels_at_dawn(desk):
    desk.clock.sleep(19 * HOUR - MINUTE)
    before = desk.settings.channels
    desk.configure(channels=None)
    desk.notifier.tell(Notice("Channels changed", "", Severity.HIGH, "change", channels=before))
    assert desk.run(55) == []
    desk.restart()
    assert titles(desk.run(10)) == ["Channels changed"]


@pytest.mark.parametrize(
    ("address", "error", "cause"),
    [
        ({"channel": "opps"}, NotFoundError, "did you mean 'ops'"),
        ({"channel": "ops", "to": "+15555550100"}, BadInputError, "needs an iMessage channel"),
        ({"channel": "imessage", "to": "-e x"}, BadInputError, "not a phone number"),
    ],
)
def test_a_notice_with_a_bad_address_is_refused(desk, address, error, cause):
    with pytest.raises(error, match=cause):
        desk.notifier.tell(Notice("Title", "", Severity.HIGH, "key", **address))


messages = st.builds(
    Message,
    title=st.text(min_size=1, max_size=MAX_TITLE),
    body=st.text(max_size=60).map(lambda text: text * 30),
    severity=st.sampled_from(Severity),
    alerts=st.just(["name"]),
)


@given(st.lists(messages, min_size=1, max_size=20), st.integers(100, 4000))
def test_a_combined_message_fits_and_covers_all_at_the_highest_severity(parts, limit):
    whole = combine(parts, limit)
    assert len(whole.body.encode()) <= limit
    assert len(whole.title) <= MAX_TITLE
    assert len(whole.alerts) == len(parts)
    assert whole.severity.rank == max(part.severity.rank for part in parts)
