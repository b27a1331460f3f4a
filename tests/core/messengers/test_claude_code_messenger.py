import os
from dataclasses import replace
from pathlib import Path

import pytest

from kairos_core.agents.messenger import NotNowError, Stage
from tests.support.agents.asking import Asking
from tests.support.agents.staged import CONVERSATION, StagedClaudeCode, append


@pytest.fixture
def asked(messengers, claude):
    """An ask that has just been sent, with the frame that arrived."""
    claude.say("Earlier work.")
    asking = Asking(messengers, claude.session).send()
    asking.frame = claude.received()
    return asking


def test_an_ask_is_followed_from_the_queue_to_its_reply(claude, asked):
    assert asked.follow().stage is Stage.WAITING
    claude.register(status="busy")
    claude.queue(asked.frame)
    assert "middle of a step" in asked.follow().reason
    claude.read(asked.frame)
    assert asked.follow().stage is Stage.ANSWERING
    claude.register(status="idle")
    assert asked.follow().stage is Stage.SEEN
    claude.say("Sorry.\nKairos K7Q2 freed 3 GB\nBack to work.")
    assert asked.follow().reply == "Kairos K7Q2 freed 3 GB"


def test_the_frame_names_its_conversation_and_claims_no_permissions(asked):
    assert set(asked.frame) == {"type", "msg_id", "session_id", "from", "message"}
    assert asked.frame["session_id"] == CONVERSATION
    assert "from-mode" not in asked.frame["message"]["content"]


@pytest.mark.parametrize(
    "words",
    ["**Kairos K7Q2** freed 3 GB", "- `Kairos K7Q2 freed 3 GB`", "> ## kairos k7q2 freed 3 GB"],
)
def test_a_reply_in_markdown_counts(claude, asked, words):
    claude.say(words)
    assert asked.follow().reply == "Kairos K7Q2 freed 3 GB"


REPLY = "Kairos K7Q2 freed 3 GB"
NOT_REPLIES = {
    "a tool's output": {
        "type": "user",
        "toolUseResult": {"stdout": REPLY},
        "message": {"content": [{"type": "tool_result", "content": REPLY}]},
    },
    "the user's words": {"type": "user", "message": {"content": REPLY}},
    "a subagent": {"type": "assistant", "isSidechain": True, "message": {"content": REPLY}},
    "a thought": {
        "type": "assistant",
        "message": {"content": [{"type": "thinking", "thinking": REPLY}]},
    },
    "a command": {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "name": "Bash", "input": {"message": REPLY}}]},
    },
    "a mention": {"type": "assistant", "message": {"content": f"I will say {REPLY}"}},
    "another code": {"type": "assistant", "message": {"content": "Kairos K7Q2X freed 3 GB"}},
}


@pytest.mark.parametrize("record", NOT_REPLIES.values(), ids=NOT_REPLIES)
def test_only_the_sessions_own_line_is_a_reply(claude, asked, record):
    claude.read(asked.frame)
    claude.write(record)
    assert asked.follow().stage is Stage.SEEN


def test_an_echo_of_the_ask_and_another_sessions_reply_are_no_reply(claude, asked):
    claude.read(asked.frame)
    claude.say(asked.text)
    other = claude.transcript.with_name("other.jsonl")
    append(other, {"type": "assistant", "message": {"content": REPLY}})
    assert asked.follow().stage is Stage.SEEN


def test_a_line_from_before_the_ask_is_no_reply(messengers, claude):
    claude.say(REPLY)
    assert Asking(messengers, claude.session).send().follow().stage is Stage.WAITING


@pytest.mark.parametrize(
    ("receipt", "stage", "reason"),
    [
        ({"status": "held"}, Stage.WAITING, "held for your approval"),
        ({"status": "denied"}, Stage.DECLINED, "denied"),
        ({"status": "expired"}, Stage.LOST, "expired"),
        ({"status": "expired", "status_detail": "refused"}, Stage.DECLINED, "refuse"),
        ({"status": "dropped"}, Stage.LOST, "dropped"),
    ],
)
def test_a_receipt_says_what_became_of_a_held_ask(claude, asked, receipt, stage, reason):
    claude.send_receipt(asked.frame, status="held")
    claude.send_receipt(asked.frame, **receipt)
    progress = asked.follow()
    assert progress.stage is stage
    assert reason in progress.reason


def test_a_receipt_for_another_message_changes_nothing(claude, asked):
    claude.send_receipt(asked.frame | {"msg_id": "another"}, status="denied")
    assert asked.follow().stage is Stage.WAITING


def test_the_receipt_socket_is_removed_on_closing(messengers, asked):
    path = Path(asked.frame["from"].removeprefix("uds:"))
    assert path.stat().st_mode & 0o777 == 0o600
    messengers.close()
    assert not path.exists()


def test_an_ask_read_after_a_clear_is_followed_into_the_new_transcript(claude, asked):
    claude.register(sessionId="cleared")
    assert asked.follow().stage is Stage.WAITING
    claude.read(asked.frame)
    claude.say(REPLY)
    assert asked.follow().reply == REPLY


def test_a_reply_written_just_before_the_end_is_still_found(claude, asked):
    claude.say(REPLY)
    asked.session = replace(asked.session, ended_at=1.0)
    assert asked.follow().reply == REPLY


def test_nothing_is_queued_behind_a_dialog(messengers, claude):
    claude.register(status="waiting")
    with pytest.raises(NotNowError, match="at a prompt"):
        Asking(messengers, claude.session).send()
    assert claude.received() is None


def test_nothing_is_sent_to_a_session_that_kairos_descends_from(messengers):
    with StagedClaudeCode(pid=os.getppid()) as parent:
        with pytest.raises(NotNowError, match="started from inside"):
            Asking(messengers, parent.session).send()
        assert parent.received() is None


def test_a_queued_ask_is_retracted_but_a_held_or_read_one_is_left(claude, asked):
    claude.send_receipt(asked.frame, status="held")
    asked.withdraw()
    assert claude.received() is None
    claude.send_receipt(asked.frame, status="delivered")
    asked.withdraw()
    assert "withdraws its message K7Q2" in claude.received()["message"]["content"]
    claude.read(asked.frame)
    asked.withdraw()
    assert claude.received() is None


@pytest.mark.parametrize(
    ("entry", "reachable", "finding"),
    [
        ({"messagingSocketPath": None}, False, "no inbox"),
        ({"peerProtocol": 2}, False, "unknown to Kairos"),
        ({"version": "9.0.0"}, True, "version 9.0.0; tested with"),
    ],
)
def test_reach_tells_what_is_missing_or_untested(messengers, claude, entry, reachable, finding):
    claude.register(**entry)
    reach = messengers.for_session(claude.session).reach(claude.session)
    assert reach.reachable is reachable
    assert finding in reach.finding


def test_an_unknown_record_of_the_ask_cannot_be_told_until_a_reply_comes(claude, asked):
    claude.write({"type": "peer-note", "body": asked.text})
    assert asked.follow().stage is Stage.CANNOT_TELL
    claude.say(REPLY)
    assert asked.follow().stage is Stage.ANSWERED


def test_reach_warns_of_settings_that_hold_messages(messengers, claude):
    (claude.folder / "settings.json").write_text('{"crossSessionInbound": "hold"}')
    reach = messengers.for_session(claude.session).reach(claude.session)
    assert reach.reachable
    assert "your settings hold messages" in reach.finding
    assert "--without-approval" in reach.mend
