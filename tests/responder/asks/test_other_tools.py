import pytest

from kairos_core.errors import BadInputError, RefusedError
from kairos_core.units import MINUTE
from tests.support.responder import a_session


@pytest.fixture
def bot(office):
    office.machine.listed = [a_session("api", tool="mybot")]
    return office.session.id


def deliver_with(office, command):
    office.configure(f"sessions: {{tools: [{{name: mybot, command: bot, deliver: '{command}'}}]}}")


def test_it_is_unreachable_until_it_reads_its_inbox(office, bot):
    office.fire()
    assert office.ask.state == "unreachable"
    assert "kairos inbox" in office.ask.sentence
    [letter] = office.desk.inbox.read(bot)
    assert f"kairos reply {letter.code}" in letter.text
    assert office.ask.state == "seen"
    office.desk.inbox.reply(letter.code.lower(), "removed\n\x1b[2Jit", bot)
    assert (office.ask.state, office.ask.reply) == ("answered", "removed ?[2Jit")
    assert office.desk.inbox.read(bot) == []
    assert office.desk.ask("api").state == "sent"


def test_neither_an_echo_nor_another_session_answers(office, bot):
    office.fire()
    [letter] = office.desk.inbox.read(bot)
    with pytest.raises(BadInputError, match="own words"):
        office.desk.inbox.reply(letter.code, letter.text, bot)
    with pytest.raises(RefusedError, match="another session"):
        office.desk.inbox.reply(letter.code, "done", "web-1")
    assert office.ask.state == "seen"


def test_an_ask_that_was_read_or_withdrawn_no_longer_waits_for_the_inbox(office, bot):
    office.desk.inbox.read(bot)
    alert = office.fire()
    office.wait(1)
    assert "next `kairos inbox`" in office.ask.sentence
    office.resolve(alert)
    assert "no longer needed" in office.ask.sentence
    office.wait(1)
    office.desk.ask("api")
    office.desk.inbox.read(bot)
    office.wait(1)
    assert office.desk.reports()[0].sentence.endswith("no reply yet.")


def test_a_commands_own_session_outranks_an_inherited_marker(office, bot):
    office.machine.owners = {7: "inner"}
    assert office.desk.inbox.caller(None, 7, bot) == "inner"
    assert office.desk.inbox.caller(None, 8, bot) == bot
    assert office.desk.inbox.caller(None, 8, "unwatched") is None


def test_the_inbox_is_no_way_round_a_hold(office):
    office.fire()
    assert office.desk.inbox.read(office.session.id) == []
    assert office.ask.state == "sent"


def test_the_inbox_drops_an_ask_whose_use_recovered(office, bot):
    office.resolve(office.fire())
    assert office.desk.inbox.read(bot) == []


def test_a_delivery_command_gets_the_ask_and_may_print_the_reply(office, bot, tmp_path):
    deliver_with(office, f"tee {tmp_path}/ask; echo Kairos $KAIROS_ASK_CODE tidied")
    office.fire()
    assert (tmp_path / "ask").read_text().startswith(f"Kairos ask {office.ask.code}: you wrote")
    assert office.ask.reply == f"Kairos {office.ask.code} tidied"


def test_a_delivery_command_that_only_echoes_has_not_answered(office, bot):
    deliver_with(office, "cat")
    office.fire()
    assert office.ask.state == "seen"


def test_a_failing_delivery_command_is_tried_again_and_named(office, bot, tmp_path):
    deliver_with(office, f"test -e {tmp_path}/ready")
    office.fire()
    assert "the delivery command exited with status 1" in office.ask.sentence
    (tmp_path / "ready").touch()
    office.wait(MINUTE)
    assert office.ask.state == "seen"
