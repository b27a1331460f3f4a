"""The installed hook script, run as Codex and Gemini CLI run it, with their messengers."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from kairos_core.agents.connecting.tools import CONNECTIONS
from kairos_core.agents.messenger import Stage
from kairos_core.home import Home
from tests.support.agents.asking import Asking
from tests.support.agents.staged import CONVERSATION, append, run_hook, staged_session

REPLY = "Kairos K7Q2 freed 3 GB"


@pytest.fixture
def home(tmp_path):
    folder = tmp_path / "it's a $HOME [folder]"
    return Home(folder, folder)


def connect(home, tool):
    change = CONNECTIONS[tool].plan(home, os.environ)
    change.make()
    return change.path


@pytest.fixture
def codex(home, messengers):
    """An ask waiting for a `codex exec` session, with the file that holds its hooks."""
    hooks = connect(home, "codex")
    assert run_hook(hooks, "UserPromptSubmit") is None
    asking = Asking(messengers, staged_session("codex", mode="headless"))
    asking.text += ' "quoted" \\n %s $(date) é'
    asking.hooks = hooks
    return asking.send()


@pytest.fixture
def gemini(home, messengers):
    hooks = connect(home, "gemini")
    assert run_hook(hooks, "SessionStart") is None
    asking = Asking(messengers, staged_session("gemini", pid=os.getpid()))
    asking.hooks = hooks
    return asking.send()


def test_the_hook_hands_over_an_ask_once_and_word_for_word(codex):
    context = {"hookEventName": "PostToolUse", "additionalContext": codex.text}
    assert run_hook(codex.hooks, "PostToolUse") == {"hookSpecificOutput": context}
    assert run_hook(codex.hooks, "PostToolUse") is None


def test_at_the_end_of_a_turn_the_ask_prolongs_it_once(codex):
    assert run_hook(codex.hooks, "Stop") == {"decision": "block", "reason": codex.text}
    assert run_hook(codex.hooks, "Stop") is None


def test_of_hooks_that_run_at_once_only_one_delivers(codex):
    with ThreadPoolExecutor(6) as pool:
        printed = pool.map(lambda _: run_hook(codex.hooks, "PostToolUse"), range(6))
    assert len(list(filter(None, printed))) == 1


@pytest.mark.parametrize(
    "event",
    [
        {"session_id": "another", "tool_input": {"session_id": CONVERSATION}},
        {"agent_id": "a-subagent"},
        {"session_id": "../escape"},
    ],
)
def test_another_session_or_a_subagent_does_not_get_the_ask(codex, event):
    assert run_hook(codex.hooks, "PostToolUse", **event) is None


def test_a_commands_output_does_not_confuse_the_hook(codex):
    output = '{"agent_id": "x", "session_id": "y"}' * 50_000
    assert run_hook(codex.hooks, "PostToolUse", tool_response=output)


def test_a_withdrawn_ask_is_not_delivered(codex):
    codex.withdraw()
    assert run_hook(codex.hooks, "PostToolUse") is None


def test_an_ask_is_delivered_only_while_kairos_renews_it(home, codex):
    (letter,) = home.state.glob("mailbox/*.ask")
    os.utime(letter, (0, time.time() - 600))
    assert run_hook(codex.hooks, "PostToolUse") is None
    codex.follow()
    assert run_hook(codex.hooks, "PostToolUse")


def test_the_hook_succeeds_in_silence_when_kairos_has_been_removed(home, codex):
    shutil.rmtree(home.state)
    assert run_hook(codex.hooks, "Stop") is None


def test_reach_says_how_to_connect_and_then_what_is_left_to_do(home, messengers):
    session = staged_session("gemini", pid=os.getpid())
    messenger = messengers.for_session(session)
    assert "kairos connect gemini" in messenger.reach(session).mend
    hooks = connect(home, "gemini")
    assert "restart Gemini CLI" in messenger.reach(session).mend
    run_hook(hooks, "SessionStart")
    assert messenger.reach(session).reachable
    with_the_same_pid = replace(session, started_at=time.time() + 60)
    assert not messenger.reach(with_the_same_pid).reachable


def test_gemini_says_why_an_ask_waits(gemini):
    assert "it is idle" in gemini.follow().reason
    assert run_hook(gemini.hooks, "Notification") is None
    assert "at a prompt" in gemini.follow().reason


def test_gemini_replies_only_in_its_own_words(gemini):
    chat = Path.home() / f".gemini/tmp/api/chats/session-1-{CONVERSATION[:8]}.jsonl"
    run_hook(gemini.hooks, "BeforeAgent")
    append(chat, {"type": "user", "content": [{"text": REPLY}, {"text": gemini.text}]})
    append(chat, {"type": "gemini", "content": "", "toolCalls": [{"result": REPLY}]})
    assert gemini.follow().stage is Stage.ANSWERING
    run_hook(gemini.hooks, "AfterAgent")
    assert gemini.follow().stage is Stage.SEEN
    append(chat, {"type": "gemini", "content": f"**{REPLY}**"})
    assert gemini.follow().reply == REPLY


def test_codex_replies_only_in_its_own_words(codex):
    def item(**payload):
        append(rollout, {"type": "response_item", "payload": payload})

    rollout = Path.home() / f".codex/sessions/2027/01/02/rollout-1-{CONVERSATION}.jsonl"
    item(type="function_call_output", output=f"{REPLY}\n{codex.text}")
    assert codex.follow().stage is Stage.WAITING
    run_hook(codex.hooks, "PostToolUse")
    item(type="message", role="developer", content=[{"text": codex.text}])
    item(type="message", role="user", content=[{"text": REPLY}])
    assert codex.follow().stage is Stage.ANSWERING
    append(rollout, {"type": "event_msg", "payload": {"type": "task_complete"}})
    assert codex.follow().stage is Stage.SEEN
    item(type="message", role="assistant", content=[{"text": REPLY}])
    assert codex.follow().reply == REPLY
