"""A dry run: what a workflow would do with a sample alert. Nothing is run or saved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from kairos_core.errors import BadInputError
from kairos_core.expressions import ExpressionError
from kairos_responder.workflows.definition import Workflow
from kairos_responder.workflows.steps.base import Step
from kairos_responder.workflows.templates import Values


@dataclass(frozen=True)
class PlannedStep:
    path: str
    kind: str
    action: str


@dataclass(frozen=True)
class Rehearsal:
    workflow: str
    # Whether the sample alert would start it. None without one, or if no alert starts it.
    triggered: bool | None
    # Both branches of a condition, where the choice hangs on what an earlier step prints.
    steps: Sequence[PlannedStep]


def rehearse(workflow: Workflow, alert: Mapping[str, str]) -> Rehearsal:
    definition = workflow.definition
    triggered = workflow.chooses(alert) if alert and definition.trigger == "kairos_alert" else None
    values = {"alert": alert, "run": {"workflow": workflow.name}}
    return Rehearsal(workflow.name, triggered, [*_plan(definition.steps, "", values)])


def _plan(steps: Sequence[Step], prefix: str, values: Values) -> Iterator[PlannedStep]:
    for number, step in enumerate(steps, 1):
        path = f"{prefix}{number}"
        yield PlannedStep(path, step.kind, step.describe(values))
        try:
            foreseen = step.foreseen_branch(values)
        except ExpressionError as error:
            raise BadInputError(f"step {path} would fail with this alert: {error}") from None
        for name, branch in step.branches().items():
            if foreseen in (None, name):
                yield from _plan(branch, f"{path}.{name}.", values)
