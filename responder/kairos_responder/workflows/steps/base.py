"""What every kind of step has, and what it is given to work with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from kairos_core.documents import plain_key
from kairos_core.settings.fields import Duration, FullPath, OutputSize, Section, bad_key
from kairos_core.settings.model import Settings
from kairos_responder.context import Context
from kairos_responder.notices import Teller
from kairos_responder.workflows.policy import ErrorPolicy
from kairos_responder.workflows.processes import Launcher
from kairos_responder.workflows.results import Pause, Result
from kairos_responder.workflows.runs import RunDetail
from kairos_responder.workflows.scope import Variable, scope_of
from kairos_responder.workflows.shell import ShellCommand
from kairos_responder.workflows.templates import Template, Values, value_of

MAX_STEPS = 500


@dataclass(frozen=True)
class Attempt:
    context: Context
    teller: Teller
    launcher: Launcher
    run: RunDetail
    path: str
    values: Values
    folder: Path | None
    # None until the attempt has paused.
    waited: float | None
    # Does a piece of the step, given its name and `save_as`, unless an earlier attempt did.
    do_part: Callable[[str, str | None, Callable[[], Result]], Result]


class Step(Section):
    # Whether `last` tells of it to the steps that follow.
    sets_last: ClassVar[bool] = False

    kind: str
    name: str = Field("", max_length=100)
    error_policy: ErrorPolicy = Field(default_factory=ErrorPolicy)
    save_as: Variable | None = None
    # Whether it runs again by itself after a crash has cut it off.
    repeatable: bool = True

    @model_validator(mode="before")
    @classmethod
    def _policy_is_apart(cls, written: Any) -> Any:
        for key in written if isinstance(written, dict) else ():
            if plain_key(key) in ErrorPolicy.model_fields:
                raise bad_key(key, f"put it inside the step's own `error_policy: {{{key}: ...}}`")
        return written

    def perform(self, attempt: Attempt) -> Result | Pause:
        """A `KairosError` or an `ExpressionError` is a failure of the step."""
        raise NotImplementedError

    def describe(self, values: Values) -> str:
        """What it would do, for a dry run."""
        raise NotImplementedError

    def warning(self, settings: Settings) -> str | None:
        """Why it will not work on this machine, for `kairos check`."""
        return None

    def parts(self) -> Iterable[str]:
        """The names that it gives to `Attempt.do_part`."""
        return ()

    def branches(self) -> dict[str, Sequence["Step"]]:
        """Steps inside it. Those that its output names come next."""
        return {}

    def foreseen_branch(self, values: Values) -> str | None:
        """The branch that it will take, if these values settle it."""
        return None


class ProcessStep(Step):
    """A step that starts processes."""

    sets_last = True

    folder: FullPath | None = None
    timeout: Duration | None = Field(None, gt=0)
    output_limit: OutputSize | None = None

    def limit(self, attempt: Attempt) -> float:
        return self.output_limit or attempt.context.settings().workflows.output_limit

    def run_shell(self, command: ShellCommand, attempt: Attempt, timeout: float) -> Result:
        finished = attempt.launcher.run(
            ["/bin/sh", "-c", command.script],
            folder=self.folder or attempt.folder,
            timeout=timeout,
            limit=self.limit(attempt),
            variables=command.environment(attempt.values),
        )
        return Result.of(finished, "the command")


def preview(template: Template, values: Values) -> str:
    """With the values that are known before the run, for people to read."""
    return template.fill(lambda name: value_of(values, name, missing=f"${{{name}}}"))


def _step(value: Any, info: ValidationInfo) -> Any:
    scope = scope_of(info)
    scope.steps += 1
    if scope.steps == MAX_STEPS + 1:
        raise ValueError(f"more than the limit of {MAX_STEPS} steps; split the workflow")
    # That error refuses the file, so the rest go unread.
    return scope.read_step(value, scope) if scope.steps <= MAX_STEPS else None


Steps = tuple[Annotated[Step, PlainValidator(_step)], ...]
