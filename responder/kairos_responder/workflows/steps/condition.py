"""`condition`: chooses between two lists of steps."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, field_validator

from kairos_core.expressions import look_up
from kairos_responder.workflows.results import Result
from kairos_responder.workflows.scope import Test, scope_of
from kairos_responder.workflows.steps.base import Attempt, Step, Steps
from kairos_responder.workflows.templates import Values


class Condition(Step):
    test: Test = Field(alias="if")
    then: Steps = ()
    otherwise: Steps = Field((), alias="else")

    @field_validator("then", mode="wrap")
    @classmethod
    def _hide_from_else(
        cls, written: Any, read: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        scope = scope_of(info)
        known = len(scope.names)
        try:
            return read(written)
        finally:
            scope.set_aside.append(scope.names[known:])
            del scope.names[known:]

    def perform(self, attempt: Attempt) -> Result:
        return Result(self._choose(attempt.values))

    def describe(self, values: Values) -> str:
        return f"if {self.test.text}"

    def branches(self) -> dict[str, Sequence[Step]]:
        return {"then": self.then, "else": self.otherwise}

    def foreseen_branch(self, values: Values) -> str | None:
        settled = all(look_up(values, name) is not None for name in self.test.names)
        return self._choose(values) if settled else None

    def _choose(self, values: Values) -> str:
        return "then" if self.test.holds(values) else "else"
