"""`notify`: tells the human, within the rules for quiet hours."""

from typing import Annotated, Self

from pydantic import AfterValidator, ValidationInfo, model_validator

from kairos_core.alerts import Severity
from kairos_core.settings.channels import Channel, channels_in_force, imessage_recipient
from kairos_core.settings.fields import AnyCase, bad_key
from kairos_core.settings.model import Settings
from kairos_core.text import printable
from kairos_responder.notices import Notice
from kairos_responder.workflows.results import Result
from kairos_responder.workflows.scope import Fixed, Text, scope_of, unknown
from kairos_responder.workflows.steps.base import Attempt, Step, preview
from kairos_responder.workflows.templates import Template, Values, value_of

MAX_VALUE_LENGTH = 1500


class Notify(Step):
    message: Text
    title: Text | None = None
    target: Fixed | None = None
    to: Annotated[Fixed, AfterValidator(imessage_recipient)] | None = None
    severity: Annotated[Severity, AnyCase] | None = None

    @model_validator(mode="after")
    def _can_be_delivered(self, info: ValidationInfo) -> Self:
        if not (settings := scope_of(info).settings):
            return self
        kinds = {name: found.kind for name, found in channels_in_force(settings.channels).items()}
        if self.to:
            # With a recipient of its own, iMessage needs no channel in the settings.
            kinds.setdefault("imessage", "imessage")
        if self.target and self.target not in kinds:
            raise bad_key("target", unknown("channel", self.target, kinds))
        if self.to and kinds.get(self.target or "") != "imessage":
            raise bad_key("to", "only iMessage takes a recipient; add `target: imessage`")
        return self

    def perform(self, attempt: Attempt) -> Result:
        run = attempt.run
        notice = Notice(
            title=printable(_fill(self.title, attempt.values)) if self.title else run.workflow,
            body=_fill(self.message, attempt.values),
            severity=self.severity or run.severity,
            # The same after a crash, so that the message goes once.
            key=f"run:{run.id}:{attempt.path}",
            channel=self.target,
            to=self.to,
            page=run.page,
        )
        attempt.teller.tell(notice)
        context = attempt.context
        held = context.settings().quiet_hours.holds(notice.severity, context.clock.now())
        return Result(notice.body, errors="(It waits for the end of quiet hours.)" if held else "")

    def warning(self, settings: Settings) -> str | None:
        channel = Channel(imessage=self.to) if self.to else settings.channels.get(self.target or "")
        return channel.warning if channel else None

    def describe(self, values: Values) -> str:
        who = f"{self.to} on {self.target}" if self.to else self.target or "every channel"
        return f"tell {who}: {preview(self.message, values)}"


def _fill(template: Template, values: Values) -> str:
    def put(name: str) -> str:
        # A message with a hole in it is better than none.
        value = value_of(values, name, missing="(unknown)")
        return value if len(value) <= MAX_VALUE_LENGTH else value[: MAX_VALUE_LENGTH - 1] + "…"

    return template.fill(put)
