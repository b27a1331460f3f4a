"""Tasks on the real CLIs, against a scripted model."""

import pytest

from tests.support.agents.clis import ClaudeCode, Codex, Gemini, OpenCode1, OpenCode2, update_json
from tests.support.agents.model import MockModel, order
from tests.support.workflows import write_workflow

TOOLS = {
    ClaudeCode: "claude-code",
    Codex: "codex",
    Gemini: "gemini",
    OpenCode1: "opencode",
    OpenCode2: "opencode",
}


def give(kairos, cli, task, **agent):
    kairos.environment = cli.environment
    known = {"tool": TOOLS[type(cli)], "program": str(cli.program)}
    kairos.configure(agents={"fixer": known | {"folder": str(cli.project("api"))} | agent})
    write_workflow(kairos.home, {"steps": [{"kind": "agent-task", "agent": "fixer", "task": task}]})
    return kairos.json("workflow", "run", "rescue")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_task_is_answered_and_by_default_can_change_nothing(kairos, tool):
    with MockModel() as model:
        model.answer = "I may not."
        run = give(kairos, tool(kairos, model), order("touch made"))
    assert run["steps"][0]["output"] == "I may not."
    task, _refusal = model.heard
    assert "Never kill by name" in task
    assert not (kairos.project("api") / "made").exists()
    if tool is ClaudeCode:
        assert run["cost"] > 0


@pytest.mark.parametrize(
    ("tool", "permissions"),
    [
        (ClaudeCode, "--permission-mode dontAsk --allowedTools Bash"),
        (Codex, "--sandbox danger-full-access"),
        (OpenCode2, "--agent build"),
    ],
)
def test_a_task_changes_files_when_the_settings_allow_it(kairos, tool, permissions):
    with MockModel() as model:
        give(kairos, tool(kairos, model), order("touch made"), permissions=permissions)
    assert (kairos.project("api") / "made").exists()


def test_claude_codes_answer_is_read_for_a_user_who_has_set_it_to_be_verbose(kairos):
    with MockModel() as model:
        cli = ClaudeCode(kairos, model)
        update_json(cli.folder / "settings.json", verbose=True)
        assert give(kairos, cli, "Say hello.")["steps"][0]["output"] == model.answer
