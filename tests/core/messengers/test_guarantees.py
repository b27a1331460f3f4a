"""What holds for every tool: at most one send, no crash, and only new bytes read."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.agents import transcript
from kairos_core.agents.claude_code import records as claude_code_records
from kairos_core.agents.codex import records as codex_records
from kairos_core.agents.gemini import messenger as gemini_records
from kairos_core.agents.messenger import NotNowError, Stage, find_reply
from kairos_core.agents.messengers import Messengers
from kairos_core.agents.transcript import Reading
from tests.support.agents.asking import Asking
from tests.support.agents.staged import staged_session

REPLY = "Kairos K7Q2 freed 3 GB"


def test_after_a_crash_only_an_ask_that_never_went_is_absent(home, messengers, claude):
    unsent, sent = Asking(messengers, claude.session), Asking(messengers, claude.session, "M4X9")
    stored = sent.trail
    sent.send()
    restarted = Messengers(home).for_session(claude.session)
    assert restarted.follow(claude.session, "K7Q2", unsent.trail).stage is Stage.ABSENT
    assert restarted.follow(claude.session, "M4X9", stored).stage is Stage.WAITING


def test_an_ask_that_its_inbox_refused_is_absent(messengers, claude):
    asking = Asking(messengers, claude.session)
    claude.listener.close()
    with pytest.raises(NotNowError, match="does not answer"):
        asking.send()
    assert asking.follow().stage is Stage.ABSENT


def test_nothing_is_sent_to_a_session_that_has_ended(messengers, claude):
    asking = Asking(messengers, claude.session)
    asking.session = replace(asking.session, ended_at=1.0)
    with pytest.raises(NotNowError, match="has ended"):
        asking.send()
    assert claude.received() is None


def test_an_ask_that_leaves_no_record_cannot_be_told(messengers, claude):
    asking = Asking(messengers, claude.session).send()
    asking.trail = asking.trail | {"sent_at": time.time() - 60}
    assert asking.follow().stage is Stage.CANNOT_TELL


def test_unreadable_records_give_a_reason_and_keep_the_trail(messengers, claude):
    claude.say("Earlier work.")
    asking = Asking(messengers, claude.session).send()
    before = asking.trail
    claude.transcript.unlink()
    progress = asking.follow()
    assert (progress.stage, progress.trail) == (Stage.CANNOT_TELL, before)
    assert "cannot be read" in progress.reason


@pytest.mark.parametrize("mode", ["1", "2"])
def test_an_opencode_database_of_an_unknown_shape_cannot_be_told(messengers, mode):
    database = Path.home() / ".local/share/opencode/opencode.db"
    database.parent.mkdir(parents=True)
    database.touch()
    session = staged_session("opencode", mode=mode)
    trail = {"id": "1", "sent_at": 0, "conversation": "ses_1", "stored_at": None}
    progress = messengers.for_session(session).follow(session, "K7Q2", trail)
    assert progress.stage is Stage.CANNOT_TELL
    assert "no such table" in progress.reason


def test_other_tools_and_shared_daemons_have_no_messenger(messengers):
    assert messengers.for_session(staged_session("aider")) is None
    assert messengers.for_session(staged_session("codex", shared=True)) is None


def test_no_tools_code_is_imported_before_it_is_needed():
    script = "import sys, kairos_core.agents.messengers; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in modules if name.endswith(("code.messenger", "websockets"))]


def test_following_a_500_mb_transcript_reads_only_its_new_bytes(messengers, claude):
    claude.say("Earlier work.")
    with claude.transcript.open("r+b") as file:
        file.truncate(500_000_000)
    asking = Asking(messengers, claude.session).send()
    claude.say(REPLY)
    # One look reads 64 MB at most, so it finds the reply only by beginning at the old end.
    assert transcript.MOST_PER_LOOK < 500_000_000
    assert asking.follow().reply == REPLY
    assert asking.trail["offset"] == claude.transcript.stat().st_size


def test_a_record_is_read_once_it_is_whole(messengers, claude):
    claude.say("Earlier work.")
    asking = Asking(messengers, claude.session).send()
    line = json.dumps({"type": "assistant", "message": {"content": REPLY}}) + "\n"
    with claude.transcript.open("a") as file:
        print(line[:-5], end="", file=file, flush=True)
        assert asking.follow().stage is Stage.WAITING
        file.write(line[-5:])
    assert asking.follow().reply == REPLY


def test_a_reply_is_found_after_broken_and_enormous_records(messengers, claude):
    claude.say("Earlier work.")
    asking = Asking(messengers, claude.session).send()
    with claude.transcript.open("ab") as file:
        file.write(b"K7Q2 \xff\n" + b"[" * 100_000 + b'"K7Q2"\n["K7Q2"]\n')
        file.write(b'{"K7Q2":1,"content":' + b'[{"text":' * 400 + b"1" + b"}]" * 400 + b"}\n")
    claude.say("K7Q2" + "x" * 2 * transcript.LONGEST_RECORD)
    claude.say(REPLY)
    assert asking.follow().reply == REPLY


def test_a_transcript_that_was_rewritten_shorter_is_read_afresh(messengers, claude):
    claude.say("Earlier work. " * 100)
    asking = Asking(messengers, claude.session).send()
    claude.transcript.write_text("")
    claude.say(REPLY)
    assert asking.follow().reply == REPLY


KEYS = "type message content text origin attachment msg_id payload role name input operation"
WORDS = "assistant user gemini system attachment response_item SendMessage turn_aborted enqueue id"
records = st.dictionaries(
    st.sampled_from(KEYS.split()),
    st.recursive(
        st.none() | st.integers() | st.sampled_from([*WORDS.split(), "Kairos ask K7Q2: tidy up"]),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
        max_leaves=6,
    ),
    max_size=5,
)


@given(st.lists(records, max_size=4))
def test_records_of_any_shape_never_crash_and_never_make_up_a_reply(found):
    reading = Reading()
    for record in found:
        claude_code_records.take(reading, record, "K7Q2", "id")
        codex_records.take(reading, record, "K7Q2", "queue")
        gemini_records.take(reading, record, "K7Q2")
    assert reading.stage != Stage.ANSWERED


@given(st.text())
def test_a_reply_is_one_short_printable_line(rest):
    reply = find_reply(f"Kairos K7Q2 {rest}", "K7Q2")
    assert reply.startswith("Kairos K7Q2")
    assert reply.isprintable()
    assert len(reply) <= 500
