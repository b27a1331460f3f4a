"""What the real Claude Code leaves is found by a Kairos that never saw it run."""

import subprocess

import psutil

from tests.support.agents.clis import ClaudeCode
from tests.support.agents.model import MockModel, order
from tests.support.culprits.scene import has_ended

pytest_plugins = ["tests.support.culprits.fixtures"]


def test_the_first_run_finds_its_orphan_its_temp_folder_and_its_worktree(scene):
    kairos, repository = scene.kairos, scene.repository("api")
    work = order("(setsid sleep 600 >/dev/null 2>&1 & echo $! > sleep.pid)")
    with MockModel() as model:
        claude = ClaudeCode(kairos, model)
        claude.trust(repository)
        command = [claude.program, "-p", work, "--worktree", "fix", *claude.permissions]
        options = {"cwd": repository, "env": claude.environment, "stdout": subprocess.DEVNULL}
        assert kairos.spawn(command, **options).wait() == 0
    worktree = repository / ".claude/worktrees/fix"
    orphan = scene.adopt(int((worktree / "sleep.pid").read_text()))
    conversation = psutil.Process(orphan).environ()["CLAUDE_CODE_SESSION_ID"]

    process, *folders, tree = kairos.json("leftovers")

    assert process["pid"] == orphan
    assert {folder["path"].rpartition("/")[2] for folder in folders} == {conversation}
    assert (tree["path"], tree["uncommitted"]) == (str(worktree), 1)
    assert len({each["session"] for each in (process, *folders, tree)}) == 1
    kairos.run("stop", "--leftovers", "--yes")
    kairos.run("leftovers", "--remove-temp", "--yes")
    assert has_ended(orphan)
    assert [each["kind"] for each in kairos.json("leftovers")] == ["worktree"]
