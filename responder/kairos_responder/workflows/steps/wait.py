"""`wait`: for a time, or until something holds."""

from dataclasses import replace
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from kairos_core.expressions import Expression, parse_expression
from kairos_core.settings.fields import Duration, bad_key
from kairos_core.units import format_duration
from kairos_responder.workflows.results import Pause, Result
from kairos_responder.workflows.scope import Command, Test, scope_of, text_of
from kairos_responder.workflows.steps.base import Attempt, ProcessStep, preview
from kairos_responder.workflows.templates import Values


class Wait(ProcessStep):
    duration: Duration | None = Field(None, alias="for")
    command: Command | None = None
    until: Test | None = None
    every: Duration = Field(5, ge=0.05)

    @field_validator("until", mode="plain")
    @classmethod
    def _sees_the_poll(cls, written: Any, info: ValidationInfo) -> Expression:
        # A command with a mistake in it is missing from `data`, and still counts as one.
        polls = info.data.get("command", True)
        polled = ["exit_status", "output.*", f"{info.data.get('save_as') or 'output'}.*"]
        return parse_expression(text_of(written), scope_of(info).names + (polled if polls else []))

    @model_validator(mode="after")
    def _for_or_until(self) -> Self:
        if (self.duration is None) == (self.until is None):
            raise ValueError("give either `for`, like 2m, or `until` with an expression")
        for key in ("command", "every", "timeout"):
            if key in self.model_fields_set and not self.until:
                raise bad_key(key, "only a wait with `until` takes this; remove it")
        return self

    def perform(self, attempt: Attempt) -> Result | Pause:
        if self.until:
            return self._poll(self.until, attempt)
        if attempt.waited is None and self.duration:
            return Pause(self.duration, self.duration, self.describe(attempt.values))
        return Result()

    def describe(self, values: Values) -> str:
        if not self.until:
            return f"wait {format_duration(self.duration or 0)}"
        polled = f", polling: {preview(self.command.template, values)}" if self.command else ""
        return f"wait until {self.until.text}{polled}"

    def _poll(self, until: Expression, attempt: Attempt) -> Result | Pause:
        clock, settings = attempt.context.clock, attempt.context.settings().workflows
        timeout = self.timeout or settings.wait_timeout
        waited, began = attempt.waited or 0, clock.awake()
        result, values = Result(), attempt.values
        if self.command:
            # The last poll comes at the timeout, and needs some time of its own.
            patience = min(settings.shell_timeout, max(timeout - waited, min(timeout, 30)))
            result = self.run_shell(self.command, attempt, patience)
            polled = {"exit_status": result.exit_status, "output": result.output}
            values = {**values, **polled, self.save_as or "output": result.output}
        if until.holds(values):
            return replace(result, failure="")
        # Only polls and the pauses between them count, so no timeout runs out in sleep or a gap.
        waited += clock.awake() - began
        if waited >= timeout:
            failure = f"what it waited for did not happen in {format_duration(timeout)}"
            return replace(result, failure=failure)
        pause = min(self.every, timeout - waited)
        return Pause(pause, waited + pause, f"wait until {until.text}")
