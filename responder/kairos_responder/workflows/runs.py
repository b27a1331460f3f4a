"""A run and its steps, as they are saved and shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from kairos_core.alerts import Severity
from kairos_responder.workflows.results import Result

# An agent task's session is called this, and then the agent's name.
TASK_SESSION = "task:"


class RunState(StrEnum):
    # Another run of its workflow has the turn.
    QUEUED = "queued"
    RUNNING = "running"
    # In a `wait` step, or before a retry. It keeps the turn, but no thread.
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    # A step that is not repeatable was cut off.
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"


class StepState(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    # It failed, and the error policy let the run go on.
    PASSED_OVER = "passed_over"
    INTERRUPTED = "interrupted"


class Trigger(StrEnum):
    ALERT = "alert"
    SCHEDULE = "schedule"
    HAND = "hand"


@dataclass(frozen=True, kw_only=True)
class Run:
    id: int
    workflow: str
    trigger: Trigger
    # The alert that started it: its id in /api/v1/alerts, and its title.
    episode: int | None
    title: str | None
    state: RunState
    # Why it waits, or why it ended as it did.
    reason: str
    created_at: float
    started_at: float | None
    ended_at: float | None
    wake_at: float | None
    # In US dollars, as far as its agents' tools reported it.
    cost: float | None

    @property
    def page(self) -> str:
        return f"/runs/{self.id}"


@dataclass(frozen=True, kw_only=True)
class StepRecord:
    # Its place in the workflow, such as `2.else.1`. One task among several adds its name.
    path: str
    kind: str
    name: str = ""
    save_as: str | None = None
    state: StepState = StepState.RUNNING
    started_at: float
    ended_at: float | None = None
    attempts: int = 0
    # Since the run was last resumed; the error policy counts these.
    failures: int = 0
    # The seconds that the present attempt has waited, if it has.
    waited: float | None = None
    failure: str = ""
    exit_status: int | None = None
    cost: float | None = None
    truncated: bool = False
    output: str = ""
    errors: str = ""

    @property
    def is_done(self) -> bool:
        return self.state in (StepState.SUCCEEDED, StepState.PASSED_OVER)

    @property
    def label(self) -> str:
        return f"step {self.path} ({self.name or self.kind})"

    def ended(self, result: Result, now: float) -> "StepRecord":
        """Holds the latest attempt's result, and the cost of them all."""
        costs = [cost for cost in (self.cost, result.cost) if cost is not None]
        return replace(
            replace(self, **vars(result)),
            cost=sum(costs) if costs else None,
            state=StepState.FAILED if result.failure else StepState.SUCCEEDED,
            ended_at=now,
            failures=self.failures + bool(result.failure),
            waited=None,
        )


@dataclass(frozen=True, kw_only=True)
class RunDetail(Run):
    alert: Mapping[str, str]
    steps: Sequence[StepRecord]

    @property
    def severity(self) -> Severity:
        """Its alert's. Without one, high."""
        return Severity.from_label(self.alert.get("severity", ""))
