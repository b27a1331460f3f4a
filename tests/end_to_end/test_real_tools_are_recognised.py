"""Recognition and ownership, against the real agent CLIs and a mock model."""

import os
import subprocess

import pytest

from tests.support.agents.clis import KEY, ClaudeCode, Codex, Gemini, OpenCode1, OpenCode2
from tests.support.agents.model import MockModel, order
from tests.support.installation import KAIROS
from tests.support.sampling import Watch
from tests.support.waiting import wait_for


@pytest.fixture
def model():
    with MockModel() as model:
        yield model


@pytest.fixture
def watch(kairos):
    with Watch(kairos) as watch:
        yield watch


def runs(watch, name, command):
    return wait_for(lambda: watch.commands(name).get(command), f"{name} to own {command}")


def test_claude_code_keeps_its_id_and_its_orphan_through_a_cleared_conversation(
    kairos, model, watch
):
    terminal = ClaudeCode(kairos, model).start("api", "--name", "billing")
    before = watch.session("billing")
    terminal.run("(setsid sleep 300 >/dev/null 2>&1 &)")
    wait_for(lambda: os.path.isdir(before.temp_folders[0]), "its temp folder")
    terminal.wait_to_show(model.answer)
    terminal.say("/clear")

    after = watch.session("billing", lambda s: s.conversation != before.conversation)

    assert (after.id, after.tool, after.pid) == (before.id, "claude-code", terminal.pid)
    assert len(after.temp_folders) == 2
    assert not runs(watch, "billing", "sleep").is_tool
    watch.sampler.close()
    assert KEY not in (kairos.home.state / "sessions.json").read_text()


@pytest.mark.parametrize(("tool", "mode"), [(Codex, "daemon"), (OpenCode2, "2")])
def test_a_shared_daemon_is_split_between_its_terminals(kairos, model, watch, tool, mode):
    cli = tool(kairos, model)
    cli.project("web")
    cli.start("api").run("exec sleep 300")
    cli.start("web").run("exec tail -f /dev/null")

    runs(watch, "api", "sleep")
    runs(watch, "web", "tail")

    sessions = watch.sessions()
    # OpenCode's service works in the home folder, where `only_under` hides it.
    sessions.pop(f"{cli.command}-daemon", None)
    assert set(sessions) == {"api", "web"}
    api, web = sessions["api"], sessions["web"]
    assert api.pid == web.pid
    assert api.mode == web.mode == mode
    assert len({"", api.conversation, web.conversation}) == 3
    assert "tail" not in watch.commands("api")
    assert api.pid not in [member.pid for member in watch.sampler.members(api.id)]


@pytest.mark.parametrize(
    ("tool", "arguments", "mode"),
    [(Codex, ["--no-daemon"], "standalone"), (Gemini, [], ""), (OpenCode1, [], "1")],
)
def test_a_tool_and_its_launcher_are_one_session(kairos, model, watch, tool, arguments, mode):
    cli = tool(kairos, model)
    terminal = cli.start("api", *arguments)
    terminal.run("exec sleep 300")

    assert not runs(watch, "api", "sleep").is_tool

    (session,) = watch.sessions().values()
    assert (session.tool, session.mode) == (cli.command, mode)
    assert bool(session.conversation) == (tool is Codex)
    assert {m.pid for m in watch.sampler.members() if m.is_tool} >= {terminal.pid, session.pid}


def test_an_agent_under_kairos_run_is_one_session_with_the_given_name(kairos, model, watch):
    cli = Codex(kairos, model)
    command = [cli.program, "exec", order("sleep 300")]
    kairos.spawn(
        [KAIROS, "run", "--name", "task:fixer", "--", *command],
        cwd=cli.project("api"),
        env=cli.environment | {"KAIROS_WORKFLOW_RUN": "7"},
        stdout=subprocess.DEVNULL,
    )

    runs(watch, "task:fixer", "sleep")

    (session,) = watch.sessions().values()
    assert (session.tool, session.mode, session.workflow_run) == ("codex", "headless", "7")
    assert session.conversation
