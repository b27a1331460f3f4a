import sys

import pytest

from kairos_core.units import HOUR
from tests.support.workflows import pid_in, wait_until_gone


def test_saved_text_json_fields_and_the_alert_reach_later_steps(bench):
    run = bench.run(
        """
        steps:
          - kind: shell
            command: |
              echo noise >&2; echo '{"disks": [{"free": 7}]}'
            save_as: report
          - kind: condition
            if: report.disks.0.free < 10
            then:
              - kind: condition
                if: alert.job == 'other'
                else: [{kind: shell, command: "echo ${alert.job} ${report.disks.0.free}"}]
        """,
        job="backup",
    )
    assert run.state == "succeeded"
    assert [step.path for step in run.steps] == ["1", "2", "2.then.1", "2.then.1.else.1"]
    assert (run.steps[0].errors, run.steps[-1].output) == ("noise", "backup 7")


def test_a_missing_value_fails_a_command_and_leaves_a_gap_in_a_message(bench):
    run = bench.run("""
        steps:
          - {kind: notify, message: "about ${alert.job}"}
          - {kind: shell, command: "echo /data/${alert.job} > trail"}
    """)
    assert bench.told[0].body == "about (unknown)"
    assert "${alert.job} has no value" in run.reason
    assert bench.lines() == []


def test_only_the_end_of_a_flood_is_kept(bench):
    run = bench.run("steps: [{kind: shell, command: seq 200000, output_limit: 14B}]")
    assert (run.steps[0].output, run.steps[0].truncated) == ("199999\n200000", True)


def test_commands_run_in_the_folder_of_the_step_or_the_workflow(bench):
    (bench.folder / "a").mkdir()
    run = bench.run("""
        folder: ~/a
        steps: [{kind: shell, command: pwd -P}, {kind: shell, command: pwd, folder: ~/b}]
    """)
    assert run.steps[0].output == str((bench.folder / "a").resolve())
    assert "does not exist" in run.steps[1].failure


# An orphan that has also left its group can be found only on Linux.
ORPHAN = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(300)"
ESCAPE = f"{sys.executable} -c '{ORPHAN}' > escaped &"
SPREAD = (
    f"sleep 300 & echo $! > child; {f'({ESCAPE})' if sys.platform == 'linux' else ESCAPE}"
    "\necho $$ > shell; wait"
)


def test_a_cancel_ends_all_of_the_steps_processes(bench):
    bench.write({"steps": [{"kind": "shell", "command": c} for c in (SPREAD, "echo > trail")]})
    run = bench.begin()
    pids = [pid_in(bench.folder / name) for name in ("shell", "child", "escaped")]
    bench.workflows.control.cancel(run)
    wait_until_gone(*pids)
    bench.settle()
    assert [bench.show(run).state, *(s.state for s in bench.show(run).steps)] == [
        "cancelled",
        "interrupted",
    ]
    assert (bench.lines(), bench.told) == ([], [])


def test_a_timeout_ends_all_of_the_steps_processes(bench):
    command = "sleep 300 & echo $!; (setsid env -i sleep 300 & echo $!); wait"
    run = bench.run({"steps": [{"kind": "shell", "timeout": "0.5s", "command": command}]})
    assert "did not finish" in run.reason
    wait_until_gone(*map(int, run.steps[0].output.split()))


def test_what_a_finished_step_left_in_the_background_stays(bench):
    run = bench.run("""
        steps:
          - {kind: shell, command: "sleep 60 & echo $!", save_as: pid}
          - {kind: shell, command: "kill ${pid}"}
    """)
    assert run.state == "succeeded"


def test_a_wait_survives_a_restart_and_ends_on_time(bench, clock):
    run = bench.run("steps: [{kind: wait, for: 2m}, {kind: shell, command: echo done > trail}]")
    clock.advance(119)
    bench.restart()
    bench.settle()
    assert (bench.show(run.id).state, bench.workflows.tick()) == ("waiting", 1)
    clock.advance(1)
    bench.settle()
    assert bench.lines() == ["done"]


POLL = """
    steps:
      - kind: wait
        command: echo poll >> trail; cat status
        until: exit_status == 0 && status.up
        save_as: status
        every: 10s
        timeout: 30s
      - {kind: notify, message: "${status.up}"}
"""


def test_a_wait_polls_until_its_condition_holds(bench):
    run = bench.run(POLL)
    (bench.folder / "status").write_text('{"up": true}')
    assert bench.finish(run).state == "succeeded"
    assert (len(bench.lines()), bench.told[0].body) == (2, "true")


def test_a_waits_timeout_does_not_run_out_in_sleep(bench, clock):
    run = bench.run(POLL)
    clock.sleep(8 * HOUR)
    bench.settle()
    assert bench.show(run.id).state == "waiting"
    assert "did not happen in 30 seconds" in bench.finish(run).reason
    assert len(bench.lines()) == 4


@pytest.mark.parametrize(
    ("step", "alert", "severity"),
    [("", {}, "high"), ("", {"severity": "medium"}, "medium"), ("severity: LOW", {}, "low")],
)
def test_a_message_has_its_own_severity_or_the_alerts(bench, step, alert, severity):
    bench.run(f"steps: [{{kind: notify, message: hello, {step}}}]", **alert)
    assert [(notice.title, notice.severity) for notice in bench.told] == [("rescue", severity)]


def test_a_value_is_never_read_as_a_template(bench):
    bench.run("steps: [{kind: notify, message: '${alert.a} $${x}'}]", a="${alert.b}", b="secret")
    assert bench.told[0].body == "${alert.b} ${x}"


def test_half_a_character_in_an_alert_breaks_nothing(bench):
    run = bench.run('steps: [{kind: notify, message: "${alert.title}"}]', title="\udcff")
    assert (run.state, run.title, bench.told[0].body) == ("succeeded", "?", "?")
