"""The messengers against the real CLIs, in the corners that a whole incident does not reach."""

import os
import re
import subprocess
import sys

import pytest

from kairos_core.agents.messenger import NotNowError, Stage
from kairos_core.agents.messengers import Messengers
from kairos_core.agents.opencode.database import query
from kairos_core.clock import Clock
from kairos_exporter.sampler import Sampler
from tests.support.agents.asking import Asking
from tests.support.agents.clis import ClaudeCode, Codex, Gemini, OpenCode1, OpenCode2, update_json
from tests.support.agents.model import MockModel, order
from tests.support.agents.protocols import Call
from tests.support.settings import settings_from
from tests.support.tools import agent_cli
from tests.support.waiting import wait_for

NOBODY = 65534


@pytest.fixture
def model():
    with MockModel() as mock:
        yield mock


@pytest.fixture
def ask(kairos):
    """Prepares an ask for the one session that Kairos finds and can reach."""
    messengers = Messengers(kairos.home)
    settings = settings_from(kairos.home.settings_file.read_text())
    sampler = Sampler(kairos.home, lambda: settings, Clock(), read_only=True)

    def reachable():
        live = (s for s in sampler.sessions() if not s.shared and s.ended_at is None)
        return next((s for s in live if messengers.for_session(s).reach(s).reachable), None)

    yield lambda code="K7Q2": Asking(messengers, wait_for(reachable, "a reachable session"), code)
    messengers.close()


def test_claude_code_may_reply_by_a_tool_call(kairos, model, ask):
    ClaudeCode(kairos, model).start("api")

    def reply(code):
        sender = re.search(r'from="(uds:.*?)"', model.heard[-1])[1]
        return Call("SendMessage", {"to": sender, "message": f"Kairos {code} ok"})

    model.reply = reply
    asking = ask().send()
    # Its call succeeds without waiting for Kairos to look.
    wait_for(lambda: model.times_heard('"success":true'), "the call to succeed")
    assert asking.wait_until(Stage.ANSWERED).reply == "Kairos K7Q2 ok"


def test_claude_code_set_to_refuse_messages_declines(kairos, model, ask):
    cli = ClaudeCode(kairos, model)
    update_json(cli.folder / "settings.json", crossSessionInbound="refuse")
    cli.start("api")
    ask().send().wait_until(Stage.DECLINED, "refuse")
    assert not model.heard


def test_claude_code_in_bypass_mode_holds_asks_for_the_user(request, kairos, model, ask):
    if os.geteuid() == 0:
        return rerun_unprivileged(request)
    cli = ClaudeCode(kairos, model)
    update_json(cli.folder / "settings.json", skipDangerousModePermissionPrompt=True)
    terminal = cli.start("api", permissions=["--dangerously-skip-permissions"])
    denied = ask().send()
    assert "bypasses permissions" in denied.messenger.reach(denied.session).finding
    denied.wait_until(Stage.WAITING, "held for your approval")
    terminal.wait_for(lambda: cli.entry(terminal)["status"] == "waiting", "the dialog")
    terminal.press_until(lambda: denied.follow().stage is Stage.DECLINED, "the denial", "Enter")
    terminal.wait_for(lambda: cli.entry(terminal)["status"] == "idle", "the dialog to close")
    expired = ask("M4X9").send()
    expired.wait_until(Stage.WAITING, "held for your approval")
    os.kill(terminal.pid, 15)
    expired.wait_until(Stage.LOST, "expired")
    assert not model.heard
    return None


def rerun_unprivileged(request):
    """Bypass mode is not for root, and receipts come only to the session's own user."""
    agent_cli("claude-code", "claude")
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", request.node.nodeid]
    finished = subprocess.run(
        command,
        cwd=request.config.rootpath,
        env={name: os.environ[name] for name in ("PATH", "KAIROS_TEST_TOOLS")} | {"CI": "true"},
        user=NOBODY,
        group=NOBODY,
        extra_groups=[],
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize("tool", [ClaudeCode, Codex])
def test_an_ask_that_cannot_be_taken_back_arrives_with_its_retraction(kairos, model, ask, tool):
    terminal = tool(kairos, model).start("api")
    finish = terminal.keep_busy()
    asking = ask().send()
    asking.wait_until(Stage.WAITING, "middle of a step")
    asking.withdraw()
    if tool is ClaudeCode:
        terminal.wait_to_show("Kairos withdraws")
    finish()
    terminal.wait_for(lambda: model.times_heard("Kairos ask K7Q2"), "the ask")
    assert "Kairos withdraws its message K7Q2" in model.heard[-1]


def test_codex_is_sent_nothing_while_it_waits_for_approval(kairos, model, ask):
    terminal = Codex(kairos, model).start("api")
    terminal.say(order("touch approved", "ESCALATE"))
    terminal.wait_to_show("A test.")
    with pytest.raises(NotNowError, match="at a prompt"):
        ask().send()
    assert not (terminal.folder / "approved").exists()


def test_an_ask_is_lost_when_codex_is_interrupted_before_reading_it(kairos, model, ask):
    terminal = Codex(kairos, model).start("api")
    terminal.keep_busy()
    asking = ask().send()
    terminal.press_until(lambda: asking.follow().stage is Stage.LOST, "the loss", "Escape")
    asking.wait_until(Stage.LOST, "interrupted")


def test_codex_without_its_daemon_is_reached_through_hooks_once_the_user_trusts_them(
    kairos, model, ask
):
    cli = Codex(kairos, model)
    kairos.run("connect", "codex", "--yes")
    terminal = cli.start("api", "--no-daemon", ready="Trust all")
    terminal.press_to_show("\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} 2. Trust all", "Down")
    settings = cli.folder / "config.toml"
    terminal.press_until(lambda: "trusted_hash" in settings.read_text(), "trust", "Enter")
    terminal.wait_to_show(cli.ready)
    finish = terminal.keep_busy()
    in_mid_turn = ask("M4X9").send()
    assert in_mid_turn.trail["route"] == "hooks"
    finish()
    in_mid_turn.wait_until(Stage.ANSWERED)
    terminal.close()

    folder = cli.project("batch")
    prompt = order("touch began; until [ -e go ]; do sleep 0.1; done")
    run = kairos.spawn([cli.program, "exec", prompt], cwd=folder, env=cli.environment)
    wait_for((folder / "began").exists, "the command to begin")
    asking = ask().send()
    assert asking.session.mode == "headless"
    (folder / "go").touch()
    assert run.wait(60) == 0
    assert asking.follow().reply == "Kairos K7Q2 freed the space"


def test_gemini_takes_an_ask_at_the_end_of_a_turn_without_steps(kairos, model, ask):
    cli = Gemini(kairos, model)
    kairos.run("connect", "gemini", "--yes")
    terminal = cli.start("api")
    asking = ask()
    respond = model.respond

    def send_while_the_model_thinks(*request):
        model.respond = respond
        asking.send()
        return respond(*request)

    model.respond = send_while_the_model_thinks
    terminal.say("hello")
    asking.wait_until(Stage.ANSWERED)
    assert model.times_heard("Kairos ask") == 1


@pytest.mark.parametrize("tool", [OpenCode1, OpenCode2])
def test_opencode_never_reads_an_ask_that_was_withdrawn(kairos, model, ask, tool):
    cli = tool(kairos, model)
    kairos.run("connect", "opencode", "--yes")
    terminal = cli.start("api")
    finish = terminal.keep_busy()
    withdrawn, standing = ask().send(), ask("M4X9").send()
    withdrawn.wait_until(Stage.WAITING, "middle of a step")
    withdrawn.withdraw()
    finish()
    standing.wait_until(Stage.ANSWERED)
    assert not model.times_heard("K7Q2")


def test_an_ask_is_withdrawn_from_opencode_2_after_its_service_has_died(kairos, model, ask):
    cli = OpenCode2(kairos, model)
    terminal = cli.start("api")
    terminal.keep_busy()
    asking = ask().send()
    asking.wait_until(Stage.WAITING, "middle of a step")
    terminal.close()
    heard = len(model.heard)
    asking.withdraw()
    assert query(asking.session, "SELECT * FROM session_inbox") == []
    assert len(model.heard) == heard, "the interrupted turn was resumed"


def test_opencode_1_keeps_an_ask_in_the_mailbox_while_it_waits_for_approval(kairos, model, ask):
    cli = OpenCode1(kairos, model)
    update_json(cli.folder / "opencode.json", permission={"bash": "ask"})
    kairos.run("connect", "opencode", "--yes")
    terminal = cli.start("api")
    terminal.say(order("touch approved"))
    terminal.wait_to_show("Allow once")
    asking = ask().send()
    asking.wait_until(Stage.WAITING, "waiting for you at a prompt")
    assert not (terminal.folder / "approved").exists()
    terminal.press_until((terminal.folder / "approved").exists, "the approval", "Enter")
    asking.wait_until(Stage.ANSWERED)


@pytest.mark.parametrize(("tool", "arguments"), [(Codex, ["--no-daemon"]), (OpenCode2, [])])
def test_an_ask_in_a_queue_that_outlives_the_session_says_when_it_is_stale(
    kairos, model, ask, tool, arguments
):
    terminal = tool(kairos, model).start("api", *arguments)
    finish = terminal.keep_busy()
    asking = ask().send()
    finish()
    asking.wait_until(Stage.ANSWERED)
    assert model.times_heard("UTC this message is out of date")
