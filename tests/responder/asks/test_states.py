from dataclasses import replace

import pytest

from kairos_core.agents.messenger import Stage
from kairos_core.units import DAY, GB, HOUR, MINUTE
from tests.support.asks import Crash


def test_an_ask_passes_from_sent_to_answered_and_records_the_space_freed(office):
    alert = office.fire()
    assert (office.ask.state, office.ask.sentence) == ("sent", "Asked at 12:00; not read yet.")
    office.respond(Stage.SEEN)
    assert office.ask.state == "seen"
    office.respond(Stage.ANSWERING)
    assert office.ask.sentence == "Asked at 12:00; it is replying now."
    office.free += 3 * GB
    office.write_rate = 0
    office.respond(Stage.ANSWERED, "Kairos K7Q2 removed the cache")
    office.wait(11 * MINUTE)
    assert office.episode.ended_at is None, "only measurement ends an alert"
    office.resolve(alert)
    assert office.ask.sentence == (
        "Asked at 12:00; answered at 12:00: “Kairos K7Q2 removed the cache”"
    )
    assert office.ask.recovery == "Back to normal since 12:11. 3 GB freed since the ask."
    assert "3 GB freed" in office.episode.notes["ask"]
    assert len(office.tool.messages) == 1


def test_an_unread_ask_is_not_reached_after_15_minutes_and_says_why(office):
    office.fire()
    office.respond(Stage.WAITING, reason="it is held for your approval")
    office.wait(15 * MINUTE - 2)
    assert office.ask.state == "sent"
    office.wait(1)
    assert office.ask.state == "not_reached"
    assert office.ask.sentence.endswith("has not seen the message: it is held for your approval.")


def test_one_reminder_after_half_an_hour_then_unanswered_and_a_late_reply_counts(office):
    office.fire()
    office.respond(Stage.SEEN)
    office.wait(30 * MINUTE - 1)
    assert len(office.tool.messages) == 1
    office.wait(1)
    [(code, _), (same_code, reminder)] = office.tool.messages
    assert code == same_code
    assert reminder.startswith(f"Kairos ask {code}: a reminder")
    office.wait(30 * MINUTE - 1)
    assert office.ask.state == "seen"
    office.wait(1)
    assert office.ask.state == "unanswered"
    assert office.ask.sentence == "Asked at 12:00, reminded at 12:30; no reply."
    office.wait(HOUR)
    office.respond(Stage.ANSWERED, "late")
    assert (office.ask.state, office.ask.reply) == ("answered", "late")
    assert len(office.tool.messages) == 2


def test_a_turn_that_ends_without_a_reply_is_no_longer_called_replying(office):
    office.fire()
    office.respond(Stage.ANSWERING)
    office.respond(Stage.SEEN)
    assert office.ask.sentence == "Asked at 12:00, read at 12:00; no reply yet."


def test_timers_do_not_run_in_sleep_or_while_kairos_is_down(office):
    office.fire()
    office.clock.sleep(9 * HOUR)
    office.wait(MINUTE)
    office.clock.advance(HOUR)
    office.restart()
    office.wait(MINUTE)
    assert office.ask.state == "sent"


def test_an_ask_waits_out_a_prompt_and_is_dropped_if_the_use_recovers_first(office):
    office.tool.at_a_prompt = True
    alert = office.fire()
    assert office.ask.state == "pending"
    office.wait(15 * MINUTE)
    assert office.ask.state == "not_reached"
    assert "waiting at a prompt" in office.ask.sentence
    office.resolve(alert)
    office.tool.at_a_prompt = False
    office.wait(MINUTE)
    assert office.tool.messages == []


def test_recovery_withdraws_a_queued_ask_and_cancels_the_reminder(office):
    office.resolve(office.fire())
    assert office.tool.withdrawn == [office.ask.code]
    office.respond(Stage.SEEN)
    office.wait(2 * HOUR)
    assert (office.ask.state, len(office.tool.messages)) == ("seen", 1)


def test_a_session_that_ends_first_has_its_ask_withdrawn(office):
    office.fire()
    office.machine.listed = [replace(office.session, ended_at=office.clock.now())]
    office.wait(1)
    assert office.ask.state == "ended"
    assert office.tool.withdrawn == [office.ask.code]


def test_a_reply_just_before_the_session_ended_still_counts(office):
    office.fire()
    office.machine.listed = []
    office.respond(Stage.ANSWERED, "done")
    assert office.ask.state == "answered"


def test_a_declined_ask_is_never_tried_again_by_any_route(office):
    office.fire()
    office.respond(Stage.DECLINED, reason="your settings refuse messages")
    assert office.desk.inbox.read(office.session.id) == []
    office.wait(2 * HOUR)
    assert (office.ask.state, len(office.tool.messages)) == ("declined", 1)


def test_records_that_are_not_understood_give_no_false_state(office):
    office.fire()
    office.respond(Stage.CANNOT_TELL, reason="a new kind of record")
    office.wait(2 * HOUR)
    assert office.ask.state == "sent"
    assert "cannot tell" in office.ask.sentence
    assert any("a new kind of record" in check.finding for check in office.desk.checks())


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_crash_around_sending_asks_exactly_once(office, moment):
    office.tool.crash = moment
    with pytest.raises(Crash):
        office.fire()
    office.restart()
    office.wait(MINUTE)
    assert len(office.tool.messages) == 1
    assert [ask.state for ask in office.desk.reports()] == ["sent"]


@pytest.mark.parametrize(("rate", "no_better"), [(2.9e6, False), (3.1e6, True)])
def test_the_second_look_judges_the_rate_since_the_reply(office, rate, no_better):
    office.fire()
    office.wait(5 * MINUTE)
    office.write_rate = rate
    office.respond(Stage.ANSWERED, "done")
    office.wait(1)
    office.wait(10 * MINUTE - 2)
    assert not office.ask.no_better
    office.wait(1)
    assert office.ask.no_better == no_better
    assert ("Answered, but no better" in office.ask.recovery) == no_better


@pytest.mark.parametrize(("rate", "no_better"), [(2.9e6, False), (3.1e6, True)])
def test_the_second_look_leaves_out_gaps_and_sleep(office, rate, no_better):
    office.fire()
    office.write_rate = rate
    office.respond(Stage.ANSWERED, "done")
    office.wait(5 * MINUTE)
    office.clock.sleep(8 * HOUR)
    office.wait(MINUTE)
    office.clock.advance(HOUR)
    office.written += HOUR * rate
    office.restart()
    office.wait(6 * MINUTE)
    assert office.ask.no_better == no_better


def test_a_messenger_is_told_that_the_session_has_ended(office, monkeypatch):
    office.fire()
    ends = []
    monkeypatch.setattr(office.tool, "withdraw", lambda session, *_: ends.append(session.ended_at))
    office.machine.listed = []
    office.wait(1)
    assert ends == [office.clock.now()]


def test_a_settled_ask_shows_for_6_hours_and_is_stored_for_7_days(office):
    alert = office.fire()
    office.respond(Stage.ANSWERED, "done")
    office.resolve(alert)
    for seconds, shown, stored in [
        (6 * HOUR - 60, 1, 1),
        (120, 0, 1),
        (7 * DAY - 7 * HOUR, 0, 1),
        (2 * HOUR, 0, 0),
    ]:
        office.clock.advance(seconds)
        office.wait(0)
        assert (len(office.desk.current()), len(office.desk.reports())) == (shown, stored)


def test_with_nothing_open_the_loop_sleeps(office):
    assert office.desk.tick() == HOUR
