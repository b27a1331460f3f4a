"""Tasks on the real CLIs, against a scripted model."""

import pytest

from tests.support.agents.clis import ClaudeCode, Codex, Gemini, OpenCode1, OpenCode2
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
def test_a_task_is_answered(kairos, tool):
    with MockModel() as model:
        model.answer = "The disk is full."
        run = give(kairos, tool(kairos, model), "Why did it fail?")
    assert run["steps"][0]["output"] == "The disk is full."
    assert model.times_heard("Never kill by name") == model.times_heard("Why did it fail?") == 1
    if tool is ClaudeCode:
        assert run["cost"] > 0


@pytest.mark.parametrize(
    ("tool", "permissions"),
    [
        (ClaudeCode, "--permission-mode dontAsk --allowedTools Bash"),
        (Codex, "-s danger-full-access"),
    ],
)
def test_a_task_changes_files_only_when_the_settings_allow_it(kairos, tool, permissions):
    made = kairos.project("api") / "made"
    with MockModel() as model:
        cli = tool(kairos, model)
        give(kairos, cli, order("touch made"))
        assert (len(model.heard), made.exists()) == (2, False)
        give(kairos, cli, order("touch made"), permissions=permissions)
        assert made.exists()
