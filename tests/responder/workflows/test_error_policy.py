import itertools

import pytest

from kairos_core.errors import RefusedError
from tests.support.responder import an_alert

STEPS = """
steps:
  - {kind: shell, command: echo first >> trail}
  - {kind: shell, command: echo try >> trail; test -e mended, name: check, %s}
  - {kind: shell, command: "echo after ${last.ok} ${last.exit_status} >> trail"}
"""

# Tries, the run's end, and whether the human is told.
EXPECTED = {
    ("retry", "notify"): (3, "failed", True),
    ("retry", "halt"): (3, "failed", False),
    ("retry", "continue"): (3, "succeeded", False),
    ("halt", "notify"): (1, "failed", True),
    ("halt", "halt"): (1, "failed", False),
    ("halt", "continue"): (1, "failed", False),
    ("continue", "notify"): (1, "succeeded", False),
    ("continue", "halt"): (1, "succeeded", False),
    ("continue", "continue"): (1, "succeeded", False),
}


@pytest.mark.parametrize(
    ("on_failure", "on_exhausted"),
    list(itertools.product(["retry", "halt", "continue"], ["notify", "halt", "continue"])),
)
def test_each_policy(bench, on_failure, on_exhausted):
    policy = f"{{on_failure: {on_failure}, max_retries: 2, on_exhausted: {on_exhausted}}}"
    run = bench.finish(bench.run(f"error_policy: {policy}" + STEPS % ""))
    tries, state, told = EXPECTED[on_failure, on_exhausted]
    after = ["after false 1"] if state == "succeeded" else []
    assert bench.lines() == ["first", *["try"] * tries, *after]
    assert (run.state, run.steps[1].attempts, bool(bench.told)) == (state, tries, told)
    assert "step 2 (check)" in run.reason


def test_a_retry_delay_survives_a_restart(bench, clock):
    run = bench.run("error_policy: {on_failure: retry, retry_delay: 45s}" + STEPS % "")
    (bench.folder / "mended").touch()
    bench.restart()
    clock.advance(44)
    bench.settle()
    assert bench.lines() == ["first", "try"]
    assert bench.finish(run).state == "succeeded"
    assert bench.lines() == ["first", "try", "try", "after true 0"]


def test_a_step_overrides_only_what_it_names(bench):
    policy = "error_policy: {on_failure: retry, max_retries: 5, on_exhausted: continue}"
    run = bench.finish(bench.run(policy + STEPS % "error_policy: {max_retries: 1}"))
    assert (run.state, run.steps[1].attempts) == ("succeeded", 2)


def test_with_no_policy_only_an_unattended_failure_is_told(bench):
    assert bench.run("trigger: kairos_alert" + STEPS % "").state == "failed"
    assert bench.told == []
    bench.fire(an_alert(severity="medium"))
    (notice,) = bench.told
    assert (notice.title, notice.severity) == ("Workflow rescue failed", "high")
    assert "kairos workflow resume 2" in notice.body
    assert "mended" not in notice.body


def test_resume_goes_on_from_the_failed_step_with_the_definition_it_began_with(bench):
    policy = "error_policy: {max_retries: 1, on_exhausted: notify}"
    run = bench.finish(bench.run(policy + STEPS % ""))
    bench.write("steps: [{kind: shell, command: echo edited >> trail}]")
    bench.workflows.control.resume(run.id)
    assert bench.finish(run).steps[1].attempts == 4
    assert len(bench.told) == 2
    (bench.folder / "mended").touch()
    bench.workflows.control.resume(run.id)
    assert bench.finish(run).state == "succeeded"
    assert bench.lines() == ["first", *["try"] * 5, "after true 0"]
    with pytest.raises(RefusedError, match="nothing is left"):
        bench.workflows.control.resume(run.id)
