"""The examples in docs/workflows.md, as the page has them."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.responder import an_alert
from tests.support.settings import settings_from
from tests.support.workflows import write_script

PAGE = (Path(__file__).parents[3] / "docs" / "workflows.md").read_text()
BLOCKS = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def examples(bench):
    # Each answers with the line of its task that tells of the error.
    agents = {name: {"command": "grep rror"} for name in ("reviewer", "fixer")}
    bench.configure(json.dumps({"agents": agents}))
    for block in BLOCKS:
        if name := yaml.safe_load(block).get("name"):
            bench.write(block, name)


def test_the_settings_on_the_page_load():
    blocks = [block for block in BLOCKS if block.startswith("agents:")]
    agents, more_agents, triage = blocks
    assert settings_from(agents).agents["auditor"].arguments == ("--model", "haiku")
    assert settings_from(triage).triage.agent == "reviewer"
    assert settings_from(more_agents).agents["mender"].permissions[-1] == "Bash(make *)"


def test_the_first_workflow_greets(bench):
    assert bench.run(BLOCKS[0], job="backup").steps[0].output == "Hello, backup"


def job_fails(bench, log):
    (bench.folder / "logs").mkdir()
    (bench.folder / "logs" / "backup.log").write_text(log)
    bench.fire(an_alert(type="cron_failure", job="backup"))
    (run,) = bench.runs()
    return run


def test_a_job_is_run_again_once_its_database_is_back(bench):
    write_script(bench.folder / "bin" / "backup", "echo backed up >> ~/trail")
    run = job_fails(bench, "psql: Connection refused")
    assert (run.state, bench.lines()) == ("waiting", [])
    write_script(bench.folder / "bin" / "database-is-up", "true")
    assert (bench.finish(run).state, bench.lines()) == ("succeeded", ["backed up"])


def test_any_other_failure_of_a_job_is_explained(bench):
    job_fails(bench, "tar: write error")
    assert [notice.body for notice in bench.told] == ["backup needs you: tar: write error"]


def test_a_filling_disk_loses_its_old_caches(bench):
    caches = bench.folder / ".cache" / "builds"
    caches.mkdir(parents=True)
    for name in ("old", "new"):
        (caches / name).touch()
    os.utime(caches / "old", (0, 0))
    bench.fire(an_alert(type="disk_filling", mount="/"))
    (run,) = bench.runs()
    assert (run.state, os.listdir(caches)) == ("succeeded", ["new"])
    free = int(bench.show(run.id).steps[1].output.removesuffix("KiB")) * 1024
    assert free == pytest.approx(shutil.disk_usage("/").free, abs=5e9)
    assert bool(bench.told) == (free < 20e9)


def test_a_failed_build_gets_two_opinions(bench):
    project = bench.folder / "src" / "dashboard"
    project.mkdir(parents=True)
    (project / "Makefile").write_text("all:\n\t@echo syntax error; false\n")
    bench.fire(an_alert(type="build_error", watch="dashboard"))
    (notice,) = bench.told
    assert re.fullmatch(r"(?s)Cause: syntax error.*\nFix: syntax error.*", notice.body)
