"""The kinds of step."""

from typing import Any

from kairos_core.documents import plain_key
from kairos_core.settings.fields import bad_key
from kairos_core.text import printable, suggestion
from kairos_responder.workflows.scope import Scope
from kairos_responder.workflows.steps.agent_task import AgentTask
from kairos_responder.workflows.steps.base import Step
from kairos_responder.workflows.steps.condition import Condition
from kairos_responder.workflows.steps.notify import Notify
from kairos_responder.workflows.steps.shell import Shell
from kairos_responder.workflows.steps.wait import Wait

KINDS: dict[str, type[Step]] = {
    "shell": Shell,
    "agent-task": AgentTask,
    "condition": Condition,
    "notify": Notify,
    "wait": Wait,
}


def read_step(written: Any, scope: Scope) -> Step:
    if not isinstance(written, dict):
        raise ValueError("expected a step here, like `- {kind: shell, command: make}`")
    keys = _plain(written)
    kind = plain_key(str(keys.get("kind") or "")).replace("_", "-")
    if kind not in KINDS:
        cause = f"unknown kind {printable(kind, 40)!r}" if kind else "this is required"
        raise bad_key("kind", f"{cause}; {suggestion(kind, KINDS)}")
    open_branches = len(scope.set_aside)
    try:
        step = KINDS[kind].model_validate(written, context=scope)
        return step.model_copy(update={"kind": kind})
    finally:
        # Even from a step that has a mistake, or every use of its name would be another.
        while len(scope.set_aside) > open_branches:
            scope.names += scope.set_aside.pop()
        tasks = keys.get("tasks")
        savers = [keys, *(_plain(task) for task in (tasks if isinstance(tasks, list) else ()))]
        scope.names += [f"{saver['save_as']}.*" for saver in savers if saver.get("save_as")]


def _plain(written: Any) -> dict[str, Any]:
    return {plain_key(k): v for k, v in written.items()} if isinstance(written, dict) else {}
