import json
from dataclasses import replace

import pytest

from kairos_core.alerts import Alert
from kairos_core.errors import RefusedError
from kairos_core.units import DAY, HOUR
from tests.support.responder import a_session, an_alert
from tests.support.workflows import Bench

ON_ALERT = "trigger: kairos_alert\nsteps: [{kind: notify, message: '${alert.alertname}'}]"
SLOW = "trigger: kairos_alert\nsteps: [{kind: wait, for: 1h}]"


def failing(times):
    return an_alert(type="cron_failure", annotations={"consecutive": str(times)})


def resolved(alert):
    return replace(alert, resolved=True)


def test_an_episode_has_one_run_from_the_moment_the_condition_holds(bench):
    bench.write("condition: alert.type == 'cron_failure' && alert.consecutive > 2\n" + ON_ALERT)
    counts = []
    for alert in (failing(2), failing("many"), failing(3), failing(4)):
        bench.fire(alert)
        bench.restart()
        bench.settle()
        counts.append(len(bench.runs()))
    assert counts == [0, 0, 1, 1]
    bench.fire(resolved(failing(4)))
    bench.clock.advance(HOUR)
    bench.fire(replace(failing(3), starts_at=bench.clock.now()))
    assert len(bench.runs()) == 2


def test_a_new_file_serves_the_alerts_that_still_fire(bench):
    bench.fire(an_alert("Over"), an_alert("Still"))
    bench.fire(resolved(an_alert("Over")))
    bench.write(ON_ALERT)
    bench.settle()
    assert [notice.body for notice in bench.told] == ["Still"]


def test_runs_of_one_workflow_take_turns_and_a_stale_one_is_dropped(bench, clock):
    bench.write(SLOW)
    bench.configure("workflows: {max_queued: 2}")
    bench.fire(*(an_alert(name) for name in "ABCD"))
    assert [run.state for run in bench.runs()] == ["waiting", "queued", "queued"]
    with pytest.raises(RefusedError, match="run 1 of rescue has not ended"):
        bench.begin()
    clock.advance(HOUR)
    bench.fire(resolved(an_alert("B")))
    assert [run.state for run in bench.runs()] == ["succeeded", "cancelled", "waiting"]


def test_a_wait_can_end_with_its_alert(bench):
    bench.write("trigger: kairos_alert\nsteps: [{kind: wait, until: not alert.firing}]")
    bench.fire(an_alert())
    assert bench.runs()[0].state == "waiting"
    bench.fire(resolved(an_alert()))
    assert bench.finish(bench.runs()[0]).state == "succeeded"


@pytest.mark.parametrize(
    ("about", "starts"),
    [
        ({"session": "api-1"}, True),
        ({"session": "fixer-1"}, False),
        ({"session": "long-gone", "name": "task:fixer"}, False),
        ({"annotations": {"blamed": json.dumps({"fixer-1": 9})}}, False),
        ({"annotations": {"blamed": json.dumps({"fixer-1": 9, "api-1": 9})}}, True),
        ({"annotations": {"blamed": "7"}}, True),
        ({"source": "kairos", "host": "here"}, True),
        ({"source": "kairos", "host": "elsewhere"}, False),
    ],
)
def test_alerts_about_agent_tasks_and_other_hosts_start_nothing(bench, about, starts):
    bench.configure("host: here")
    bench.machine.listed = [a_session("api"), a_session("fixer", workflow_run="7")]
    bench.write(ON_ALERT)
    labels = {key: value for key, value in about.items() if key != "annotations"}
    bench.fire(Alert(labels, bench.clock.now(), about.get("annotations", {})))
    assert bool(bench.runs()) == starts


def test_a_schedule_runs_on_time_once_after_sleep_and_never_beside_itself(bench, clock):
    bench.configure("quiet_hours: {timezone: Europe/Berlin}")
    bench.write("trigger: 0 14 * * *\nsteps: [{kind: wait, for: 10d}]")
    bench.settle()
    clock.advance(HOUR - 1)
    assert (bench.workflows.tick(), bench.runs()) == (1, [])
    clock.sleep(3 * DAY)
    bench.settle()
    clock.advance(DAY)
    bench.settle()
    assert [(run.trigger, run.state) for run in bench.runs()] == [("schedule", "waiting")]


def test_a_bad_file_is_told_once_and_stops_no_other(bench):
    bench.write("steps: [{kind: agent-task, agent: fixer, task: x}]", "broken")
    bench.write(ON_ALERT)
    bench.write("name: rescue\n" + ON_ALERT, "twin")
    bench.fire(an_alert())
    assert [notice.title for notice in bench.told] == [
        "The workflow in broken.yaml is not in use",
        "The workflow in twin.yaml is not in use",
        "rescue",
    ]
    bench.configure("agents: {fixer: {command: cat}}")
    assert [check.subject for check in bench.workflows.checks()] == ["files", "twin.yaml"]


def test_observing_runs_nothing(home, clock, caplog):
    bench = Bench(home, clock, observe=True)
    bench.write(ON_ALERT)
    bench.fire(failing(1))
    bench.fire(failing(2))
    assert caplog.messages == ["would start a run of workflow rescue for alert 1"]
    with pytest.raises(RefusedError, match="only observing"):
        bench.begin()
    assert bench.runs() == []


def test_old_runs_are_pruned_but_their_count_and_a_firing_alerts_run_stay(bench, clock):
    bench.configure("workflows: {keep_runs: 2, keep_for: 1d}")
    bench.write(ON_ALERT)
    bench.fire(an_alert())
    for _ in range(3):
        bench.run(ON_ALERT)
    clock.advance(HOUR)
    bench.settle()
    assert [run.id for run in bench.runs()] == [1, 3, 4]
    ((sample,),) = (family.samples for family in bench.workflows.collect())
    assert (sample.labels, sample.value) == ({"workflow": "rescue", "outcome": "succeeded"}, 4)
    clock.advance(DAY)
    bench.settle()
    assert [run.id for run in bench.runs()] == [1]
    assert len(bench.context.database.query("SELECT * FROM run_steps")) == 1
