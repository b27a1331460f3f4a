import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from kairos_core.signals import standing
from tests.support.crashing_runs import bench_in
from tests.support.workflows import pid_in, wait_until_gone

# Each command writes its own place in the workflow.
MIXED = """
steps:
  - {kind: shell, command: echo 1 >> trail; echo saved, save_as: first}
  - kind: condition
    if: first == 'saved'
    then:
      - {kind: wait, for: 2m}
      - {kind: shell, command: echo 2.then.2 >> trail, repeatable: true}
  - {kind: notify, message: "${first}"}
"""
TASK = "steps: [{kind: agent-task, agent: fixer, task: go}, {kind: notify, message: done}]"


@pytest.mark.parametrize(
    ("workflow", "commands"), [(MIXED, ["1", "2.then.2"]), (TASK, ["1"])], ids=["mixed", "task"]
)
def test_a_run_goes_on_after_kill_9_at_every_commit(tmp_path, workflow, commands):
    (tmp_path / "rescue.yaml").write_text(workflow)
    (tmp_path / "kairos.yaml").write_text("agents: {fixer: {command: echo 1 >> trail}}")
    crashes = [sys.executable, "-m", "tests.support.crashing_runs", tmp_path]
    subprocess.run(crashes, check=True, cwd=Path(__file__).parents[3])
    cut_off_in = set()
    for folder in tmp_path.glob("[0-9]*"):
        bench = bench_in(folder)
        cut_off = [step.path for step in bench.show(1).steps if step.state == "running"]
        cut_off_in.update(cut_off)
        run = bench.finish(bench.show(1))
        if needs_the_human := cut_off == ["1"]:
            assert (run.state, bench.lines()) in [("interrupted", []), ("interrupted", ["1"])]
            run = bench.finish(bench.workflows.control.resume(1))
        assert run.state == "succeeded"
        assert bench.lines() in (commands, sorted(commands + list({*cut_off} & {*commands})))
        messages = bench.context.database.query("SELECT message FROM outbox")
        told = Counter("interrupted" in message for (message,) in messages)
        assert (told[False], told[True]) == (1, needs_the_human)
        bench.close()
    assert cut_off_in == {step.path for step in run.steps}


def test_a_clean_stop_ends_the_step_and_is_no_failure_to_retry(bench):
    bench.write("""
        error_policy: {on_failure: retry, retry_delay: 0}
        steps: [{kind: shell, command: echo $$ > pid; echo try >> trail; exec sleep 300}]
    """)
    run = bench.begin()
    pid = pid_in(bench.folder / "pid")
    bench.restart()
    wait_until_gone(pid)
    bench.settle()
    assert (bench.show(run).state, bench.show(run).steps[0].attempts) == ("interrupted", 1)


def test_a_stranger_who_took_a_steps_pid_is_left_alone(bench):
    run = bench.run("steps: [{kind: wait, for: 1m}]")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        start = standing(stranger.pid).start
        with bench.context.database.transaction() as connection:
            # One that started at another time, and one from before the machine last booted.
            rows = [(run.id, stranger.pid, start - 1, 1e12), (run.id, stranger.pid, start, 0)]
            connection.executemany("INSERT INTO run_processes VALUES (?, ?, ?, ?)", rows)
        assert bench.finish(run).state == "succeeded"
    assert stranger.returncode == 0
