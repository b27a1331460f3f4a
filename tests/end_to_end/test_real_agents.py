"""Whole incidents with the real agent CLIs: found, measured, asked, and quoted."""

import json
import os

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from kairos_core.running import find_running
from kairos_core.units import MB
from tests.support.agents.clis import ClaudeCode, Codex, Gemini, OpenCode1, OpenCode2, update_json
from tests.support.agents.model import MockModel, order
from tests.support.agents.protocols import Call
from tests.support.hurry import QUICK
from tests.support.waiting import wait_for

WRITE = (
    "until [ -e stop ]; do dd if=/dev/zero of=blob bs=1M count=2 conv=fsync 2>&-; sleep 0.1; done"
)
# Some tools hold a step open for as long as anything holds its output.
WRITE_ASIDE = f"({WRITE}) >/dev/null 2>&1 &"
TOOLS = {
    "claude-code": (ClaudeCode, []),
    "codex": (Codex, []),
    "codex-standalone": (Codex, ["--no-daemon"]),
    "opencode-2": (OpenCode2, []),
    "opencode-1": (OpenCode1, []),
    "gemini": (Gemini, []),
}
CONNECTED = (OpenCode1, Gemini)


@pytest.fixture
def model():
    with MockModel() as mock:
        yield mock


@pytest.fixture
def start(kairos, model):
    """Opens a tool in the project `api`, connected if it must be, and then starts Kairos."""

    def start_both(name, *arguments, **options):
        tool, usual_arguments = TOOLS[name]
        cli = tool(kairos, model)
        if tool in CONNECTED:
            kairos.run("connect", cli.command, "--yes")
        terminal = cli.start("api", *usual_arguments, *arguments, **options)
        kairos.daemon = kairos.start()
        return cli, terminal

    kairos.configure(**QUICK)
    kairos.configure(asks={"not_reached_after": "2s"}, unusual_use={"recovery": {"after": "1h"}})
    return start_both


def wait_for_ask(kairos, **wanted):
    """The only ask, once each field given holds the text given."""

    def found():
        asks = kairos.api.get_all("/api/v1/asks")
        assert len(asks) <= 1, asks
        return next((a for a in asks if all(v in str(a[k]) for k, v in wanted.items())), None)

    try:
        return wait_for(found, f"an ask with {wanted}")
    except AssertionError as error:
        raise AssertionError(f"{error}\n{kairos.json('asks')}\n{kairos.json('alerts')}") from None


def written(kairos, name):
    families = text_string_to_metric_families(kairos.api.request("GET", "/metrics")[0].decode())
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == "kairos_session_disk_written_bytes_total"
        and sample.labels["name"] == name
    )


def assert_quoted(kairos, model, name="api"):
    ask = wait_for_ask(kairos, state="answered")
    (kairos.project(name) / "stop").touch()
    assert (ask["name"], ask["resource"]) == (name, "disk")
    assert written(kairos, name) >= 20 * MB
    assert model.times_heard(f"Kairos ask {ask['code']}") == 1
    assert f"Kairos {ask['code']} freed the space" in kairos.run("asks").stdout


@pytest.mark.parametrize("tool", TOOLS)
def test_a_busy_session_reads_the_ask_after_its_step_and_is_quoted(kairos, model, start, tool):
    _, terminal = start(tool)
    finish = terminal.keep_busy(WRITE_ASIDE)
    wait_for_ask(kairos, state="not_reached", sentence="Asked at")
    assert not model.times_heard("Kairos ask")
    finish()
    assert_quoted(kairos, model)


@pytest.mark.parametrize("tool", [name for name in TOOLS if name != "gemini"])
def test_an_idle_session_is_woken_and_quoted(kairos, model, start, tool):
    _, terminal = start(tool)
    terminal.run(f"until [ -e go ]; do sleep 0.1; done; {WRITE}", "START")
    terminal.wait_to_show(model.answer)
    (terminal.folder / "go").touch()
    assert_quoted(kairos, model)


def test_an_idle_gemini_is_not_reached_until_its_next_prompt(kairos, model, start):
    _, terminal = start("gemini")
    terminal.run(f"until [ -e go ]; do sleep 0.1; done; {WRITE}", "START")
    terminal.wait_to_show(model.answer)
    (terminal.folder / "go").touch()
    wait_for_ask(kairos, state="not_reached", reason="it is idle")
    terminal.say("Carry on.")
    assert_quoted(kairos, model)


def test_a_headless_claude_code_is_asked_and_quoted(kairos, model):
    cli = ClaudeCode(kairos, model)
    kairos.configure(**QUICK)
    kairos.configure(unusual_use={"recovery": {"after": "10m"}})
    kairos.start()
    folder = cli.project("api")
    (folder / "write.sh").write_text(WRITE)
    command = [cli.program, "-p", order("sh write.sh"), *cli.permissions]
    kairos.spawn(command, cwd=folder, env=cli.environment)
    wait_for_ask(kairos, state="sent")
    (folder / "stop").touch()
    ask = wait_for_ask(kairos, state="answered")
    assert ask["reply"] == f"Kairos {ask['code']} freed the space"


def test_two_codex_sessions_on_one_daemon_are_told_apart(kairos, model, start):
    cli, quiet = start("codex")
    quiet.run("true")
    loud = cli.start("web")
    # The first terminal has written the daemon's own files.
    before = written(kairos, "api")
    loud.run(WRITE, "START")
    assert_quoted(kairos, model, "web")
    sessions = {session["name"]: session for session in kairos.json("sessions")}
    assert sessions["api"]["pid"] == sessions["web"]["pid"]
    assert written(kairos, "api") - before < 10 * MB
    loud.wait_to_show("freed the space")
    assert "Kairos" not in quiet.screen()


def test_a_held_ask_stays_held_until_the_user_allows_delivery(kairos, model, start):
    update_json(kairos.user_home / ".claude/settings.json", crossSessionInbound="hold")
    _, terminal = start("claude-code")
    terminal.run(WRITE, "START")
    wait_for_ask(kairos, state="not_reached", reason="held for your approval")
    terminal.run("true")
    assert not model.times_heard("Kairos ask")
    kairos.run("connect", "claude-code", "--without-approval", "--yes")
    assert_quoted(kairos, model)


def ask_by_hand(kairos, model, terminal):
    terminal.say("Hello.")
    terminal.wait_to_show(model.answer)
    kairos.run("ask", "api")
    if "Gemini" in terminal.screen():
        terminal.say("Carry on.")
    wait_for_ask(kairos, state="answered")


def test_claude_code_in_plan_mode_stays_in_it(kairos, model, start):
    _, terminal = start("claude-code", permissions=["--permission-mode", "plan"])
    ask_by_hand(kairos, model, terminal)
    assert "plan mode on" in terminal.screen()


def test_gemini_in_plan_mode_is_still_offered_no_shell(kairos, model, start):
    _, terminal = start("gemini", permissions=["--approval-mode", "plan"])
    ask_by_hand(kairos, model, terminal)
    assert model.requests[-1]["tools"] == model.requests[0]["tools"]
    assert '"name": "run_shell_command"' not in json.dumps(model.requests[-1]["tools"])


@pytest.mark.parametrize("tool", ["codex", "codex-standalone"])
def test_codex_stays_read_only_and_in_plan_mode(kairos, model, start, tool):
    cli, terminal = start(tool, "--sandbox", "read-only")
    terminal.press_to_show("Plan", "BTab")
    ask_by_hand(kairos, model, terminal)
    (transcript,) = cli.folder.glob("sessions/*/*/*/*.jsonl")
    records = map(json.loads, transcript.read_text().splitlines())
    turns = [record["payload"] for record in records if record["type"] == "turn_context"]
    modes = [(t["sandbox_policy"]["type"], t["collaboration_mode"]["mode"]) for t in turns]
    assert modes == [("read-only", "plan")] * 2


@pytest.mark.parametrize(("tool", "key"), [("opencode-1", "Tab"), ("opencode-2", "BTab")])
def test_opencode_answers_as_its_plan_agent(kairos, model, start, tool, key):
    _, terminal = start(tool)
    terminal.press_to_show("Plan", key)
    ask_by_hand(kairos, model, terminal)
    # Each answer is signed by the agent that gave it.
    terminal.wait_for(lambda: terminal.screen().count("Plan · mock-model ·") == 2, "two answers")
    assert "Build" not in terminal.screen()


@pytest.mark.parametrize("tool", ["codex-standalone", "gemini"])
def test_no_ask_is_delivered_after_the_use_has_recovered(kairos, model, start, tool):
    _, terminal = start(tool)
    finish = terminal.keep_busy(WRITE_ASIDE)
    wait_for_ask(kairos, state="not_reached", sentence="Asked at")
    kairos.configure(**QUICK)
    (terminal.folder / "stop").touch()
    wait_for_ask(kairos, recovery="Back to normal")
    finish()
    terminal.wait_to_show(model.answer)
    terminal.run("true")
    assert not model.times_heard("Kairos ask")


@pytest.mark.parametrize("down", [False, True], ids=["kairos up", "kairos down at the end"])
def test_an_ask_queued_for_codex_does_not_run_when_the_session_is_resumed(
    kairos, model, start, down
):
    cli, terminal = start("codex-standalone")
    terminal.keep_busy()
    kairos.run("ask", "api")
    wait_for_ask(kairos, reason="queued")
    if down:
        kairos.kill(kairos.daemon)
    terminal.close()
    if down:
        kairos.start()
    wait_for_ask(kairos, state="ended")
    resumed = cli.start("api", "--no-daemon", "resume", "--last")
    resumed.wait_to_show("RUN: sh job-")
    # Codex reads its queue when a turn ends, before it takes the next prompt.
    resumed.run("true")
    resumed.wait_to_show(model.answer)
    resumed.run("true")
    assert not model.times_heard("Kairos ask")


def test_only_the_sessions_own_words_count_as_its_answer(kairos, model, start):
    cli, terminal = start("claude-code")
    other = cli.start("web")
    model.reply = lambda code: Call("Bash", {"command": f"echo Kairos {code} by a command"})
    code = kairos.json("ask", "api")["code"]
    terminal.wait_to_show(model.answer)
    model.cues = {
        "Delegate.": Call("Agent", {"description": "Help", "prompt": "Subtask."}),
        "Subtask.": f"Kairos {code} by a subagent",
        "Meddle.": f"Kairos {code} by another session",
        "Answer.": f"Sure.\n\n- **Kairos {code}** removed the cache",
    }
    terminal.say("Delegate.")
    other.say("Meddle.")
    other.wait_to_show("by another session")
    terminal.wait_for(lambda: model.times_heard("by a subagent"), "the subagent's report")
    assert model.times_heard(f"Kairos {code} by a command")
    terminal.say("Answer.")
    # The first reply stands, so none of the others was taken for one.
    assert wait_for_ask(kairos, state="answered")["reply"] == f"Kairos {code} removed the cache"


def test_the_daemon_reads_only_the_end_of_a_500_mb_transcript(kairos, model, start):
    cli, terminal = start("claude-code")
    terminal.run("true")
    terminal.wait_to_show(model.answer)
    (transcript,) = wait_for(lambda: list(cli.folder.glob("projects/*/*.jsonl")), "a transcript")
    os.truncate(transcript, int(500 * MB))
    with transcript.open("a") as file:
        file.write("\n")
    (worker,) = psutil.Process(find_running(kairos.home, "responder").pid).children()
    before = worker.io_counters().read_chars
    kairos.run("ask", "api")
    wait_for_ask(kairos, state="answered")
    assert worker.io_counters().read_chars - before < 50 * MB
