import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.errors import BadInputError
from kairos_responder.workflows.definition import read_workflow
from kairos_responder.workflows.rehearsal import rehearse
from kairos_responder.workflows.steps import KINDS
from tests.support.settings import settings_from
from tests.support.workflows import write_workflow

SETTINGS = settings_from(
    "{agents: {fixer: {command: cat}}, channels: {ops: {webhook: 'http://127.0.0.1:9/'}}}"
)


def read(home, text):
    return read_workflow(write_workflow(home, text), SETTINGS)


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("{kind: shel}", ".kind: unknown kind 'shel'; did you mean 'shell'?"),
        ("{command: ls}", ".kind: this is required"),
        ("ls", ": expected a step here"),
        ("{kind: shell}", ".command: this is required"),
        ("{kind: shell, comand: ls}", ".comand: unknown key; did you mean 'command'?"),
        ("{kind: shell, command: 'cat ${logs}'}", ".command: at character 5: unknown name 'logs'"),
        ("{kind: shell, command: 'cat ${me}', save_as: me}", ".command: at character 5: unknown"),
        ("{kind: shell, command: ls, save_as: alert}", ".save_as: 'alert' cannot be a name"),
        ("{kind: shell, command: ls, folder: '${alert.path}'}", ".folder: '${alert.path}' is not"),
        ("{kind: agent-task, agent: fixr, task: x}", ".agent: no agent is called 'fixr'; did you"),
        ("{kind: agent-task, agent: '${alert.who}', task: x}", ".agent: this cannot come from"),
        ("{kind: agent-task, agent: fixer}", ".task: this is required"),
        ("{kind: agent-task, tasks: [{agent: x, task: y}]}", ".tasks[0].agent: no agent is"),
        ("{kind: notify, message: x, target: opps}", ".target: no channel is called 'opps'"),
        ("{kind: notify, message: x, target: '${alert.via}'}", ".target: this cannot come from"),
        ("{kind: notify, message: x, target: imessage, to: '${log}'}", ".to: this cannot come"),
        ("{kind: notify, message: x, target: ops, to: '+15555550100'}", ".to: only iMessage"),
        ("{kind: condition, if: 'log = 1'}", ".if: at character 5: unexpected '='"),
        ("{kind: condition, if: log, else: [{kind: wait}]}", ".else[0]: give either `for`"),
        ("{kind: shell, command: ls, on_failure: halt}", ".on_failure: put it inside the step's"),
        ("{kind: shell, command: 'rm /a/$log'}", ".command: at character 7: write this value as"),
        ("{kind: notify, message: '{{ alert.job }}'}", ".message: at character 1: write this"),
        pytest.param(f"{{kind: shell, command: {'x' * 10_001}}}", ".command: longer", id="long"),
        ("{kind: wait, for: 2}", ".for: '2' is not a duration"),
        ("{kind: wait, until: exit_status == 0}", ".until: at character 1: unknown name"),
        (
            "{kind: wait, for: 1s, error_policy: {on_failure: x}}",
            ".error_policy.on_failure: should",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_line_and_step(home, step, error):
    with pytest.raises(BadInputError) as raised:
        read(home, f"steps:\n  - {{kind: shell, command: ls, save_as: log}}\n  - {step}\n")
    assert f"rescue.yaml:3: steps[1]{error}" in str(raised.value)


@pytest.mark.parametrize(
    ("head", "error"),
    [
        ("trigger: alerts", "trigger: write kairos_alert or a cron schedule"),
        ("trigger: 61 * * * *", "is not a cron schedule"),
        ("trigger: 0 3 * * *", "unknown name 'alert.job'"),
        ("condition: alert.type == 'git'", "add `trigger: kairos_alert`"),
        ("trigger: kairos_alert\ncondition: type == 'git'", "condition: at character 1: unknown"),
        ("name: ../elsewhere", "cannot be a workflow's name"),
    ],
)
def test_a_mistake_above_the_steps_is_named(home, head, error):
    with pytest.raises(BadInputError, match=error):
        read(home, head + "\nsteps: [{kind: notify, message: '${alert.job}'}]")


def test_a_branch_saves_for_what_follows_but_not_for_the_other_branch(home):
    text = """
        steps:
          - kind: condition
            if: alert.big
            then: [{kind: shell, command: ls, save_as: files}]
            else: [{kind: notify, message: "${%s}"}]
          - {kind: notify, message: "${files}"}
    """
    read(home, text % "run.id")
    with pytest.raises(BadInputError, match=r"else\[0\].message.*unknown name 'files'"):
        read(home, text % "files")


def test_the_steps_inside_conditions_count_towards_the_limit(home):
    def nested(count):
        inner = [{"kind": "wait", "for": "1s"} for _ in range(count - 1)]
        return {"steps": [{"kind": "condition", "if": "alert.big", "then": inner}]}

    read(home, nested(500))
    with pytest.raises(BadInputError, match="more than the limit of 500 steps"):
        read(home, nested(501))


def test_one_mistake_gives_one_error(home):
    with pytest.raises(BadInputError) as raised:
        read(home, "steps: [{kind: shell, save_as: log}, {kind: notify, message: '${log}'}]")
    assert len(str(raised.value).splitlines()) == 1


KEYS = sorted({f.alias or name for kind in KINDS.values() for name, f in kind.model_fields.items()})
WORDS = [*KINDS, "fixer", "ops", "1s", "true", "${alert.a}", "${", "alert.a > 1", "", None]
junk = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@given(
    kind=st.sampled_from([*KINDS]), keys=st.dictionaries(st.sampled_from(KEYS), junk, max_size=4)
)
def test_any_file_is_either_read_or_refused_by_name(home, kind, keys):
    try:
        outcome = rehearse(read(home, {"steps": [keys | {"kind": kind}]}), {}).workflow
    except BadInputError as error:
        outcome = str(error)
    assert "rescue" in outcome


def test_a_dry_run_settles_what_the_alert_settles_and_shows_the_rest(home):
    workflow = read(
        home,
        """
        trigger: kairos_alert
        condition: alert.count > 2
        steps:
          - {kind: shell, command: "cat ${alert.job}", save_as: log}
          - kind: condition
            if: alert.count > 9
            then: [{kind: wait, for: 1h}]
            else:
              - kind: condition
                if: log contains 'x'
                then: [{kind: agent-task, agent: fixer, task: "Read ${log}"}]
                else: [{kind: notify, message: "${alert.job}"}]
        """,
    )
    rehearsal = rehearse(workflow, {"job": "backup", "count": "3"})
    assert rehearsal.triggered
    assert {step.path: step.action for step in rehearsal.steps} == {
        "1": "run: cat backup",
        "2": "if alert.count > 9",
        "2.else.1": "if log contains 'x'",
        "2.else.1.then.1": "ask fixer: Read ${log}",
        "2.else.1.else.1": "tell every channel: backup",
    }
    assert rehearse(workflow, {"count": "1"}).triggered is False


def test_any_step_may_be_marked_repeatable_and_only_harmless_ones_are_by_default(home):
    steps = ["kind: wait, for: 1s", "kind: notify, message: x", "kind: shell, command: ls"]
    written = ", ".join(f"{{{step}}}, {{{step}, repeatable: true}}" for step in steps)
    found = read(home, f"steps: [{written}]").definition.steps
    assert [step.repeatable for step in found] == [True, True, True, True, False, True]
