"""A workflow file."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, ValidationInfo, model_validator

from kairos_core.documents import Document, Key, plain_key, read_document
from kairos_core.errors import BadInputError
from kairos_core.expressions import ExpressionError, parse_expression
from kairos_core.schedules import Schedule, parse_schedule
from kairos_core.settings.fields import FullPath, Section, bad_key
from kairos_core.settings.model import Settings
from kairos_core.text import printable
from kairos_responder.workflows.policy import ErrorPolicy
from kairos_responder.workflows.scope import ALERT, Scope, Test, scope_of, text_of
from kairos_responder.workflows.steps import read_step
from kairos_responder.workflows.steps.base import Step, Steps

log = logging.getLogger(__name__)

_NAME = re.compile(r"\w[\w .-]{0,59}")


def _trigger(written: Any, info: ValidationInfo) -> Schedule | str:
    text = text_of(written)
    if plain_key(text) == "kairos_alert":
        return "kairos_alert"
    if not re.search(r"[@*\d]", text):
        raise ValueError("write kairos_alert or a cron schedule, or leave it out to run by hand")
    scope_of(info).names.remove(ALERT)
    return parse_schedule(text)


class Definition(Section):
    name: str = ""
    description: str = ""
    trigger: Annotated[Schedule | Literal["kairos_alert"], PlainValidator(_trigger)] | None = None
    condition: (
        Annotated[Test, PlainValidator(lambda text: parse_expression(text_of(text), [ALERT]))]
        | None
    ) = None
    error_policy: ErrorPolicy = Field(default_factory=ErrorPolicy)
    folder: FullPath | None = None
    steps: Steps

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.condition and self.trigger != "kairos_alert":
            raise bad_key("condition", "this chooses among alerts; add `trigger: kairos_alert`")
        if not self.steps:
            raise bad_key("steps", "there are none; add one")
        return self


@dataclass(frozen=True)
class Workflow:
    name: str
    definition: Definition
    # As the file has it; a run keeps a copy.
    written: Any
    # What is allowed, but will not work on this machine; each with its file and line.
    warnings: Sequence[str] = ()

    def summary(self) -> dict[str, str | None]:
        trigger, condition = self.definition.trigger, self.definition.condition
        return {
            "description": self.definition.description,
            "trigger": trigger.text if isinstance(trigger, Schedule) else trigger,
            "condition": condition.text if condition else None,
        }

    def chooses(self, alert: Mapping[str, str]) -> bool:
        condition = self.definition.condition
        try:
            return condition is None or condition.holds({"alert": {"firing": True, **alert}})
        except ExpressionError as error:
            log.info("the condition of %s does not fit an alert: %s", self.name, error)
            return False


def read_workflow(path: Path, settings: Settings) -> Workflow:
    """Raises `BadInputError`, with a line for each mistake."""
    document = read_document(path)
    definition = document.validate(Definition, Scope(settings, read_step))
    name = definition.name.strip() or path.stem
    if not _NAME.fullmatch(name):
        raise BadInputError(
            f"{document.locate(['name'])}: {printable(name, 70)!r} cannot be a workflow's name;"
            " use at most 60 letters, digits, spaces, dots and dashes"
        )
    found = _warnings(definition.steps, ("steps",), settings)
    warnings = [f"{document.locate(key)}: {text}" for key, text in found]
    return Workflow(name, definition, document.data, warnings)


def _warnings(steps: Sequence[Step], key: Key, settings: Settings) -> Iterator[tuple[Key, str]]:
    for index, step in enumerate(steps):
        if text := step.warning(settings):
            yield (*key, index), text
        for branch, inner in step.branches().items():
            yield from _warnings(inner, (*key, index, branch), settings)


def kept_definition(written: Any) -> Definition:
    return Document("its saved workflow", written).validate(Definition, Scope(None, read_step))
