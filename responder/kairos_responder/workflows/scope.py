"""The kinds of value in a workflow file, each checked against what is known at its place."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, PlainValidator, ValidationInfo

from kairos_core.expressions import Expression, parse_expression
from kairos_core.settings.fields import checked_command
from kairos_core.settings.model import Settings
from kairos_core.text import printable, suggestion
from kairos_responder.workflows.shell import ShellCommand
from kairos_responder.workflows.templates import Template, parse_template

ALERT = "alert.*"
ALWAYS = ("run.id", "run.workflow", "last.ok", "last.exit_status", "last.errors")
_RESERVED = {"alert", "run", "last", "true", "false", "and", "or", "not", "contains"}


@dataclass
class Scope:
    """The context of validation, which goes through a file from top to bottom."""

    # None for the definition that a run has kept: what it names is looked up when it is used.
    settings: Settings | None
    read_step: Callable[[Any, "Scope"], Any]
    names: list[str] = field(default_factory=lambda: [ALERT, *ALWAYS])
    # What each open `then` has saved, which its `else` cannot see.
    set_aside: list[list[str]] = field(default_factory=list)
    # How many have been read.
    steps: int = 0


def scope_of(info: ValidationInfo) -> Scope:
    assert isinstance(info.context, Scope)
    return info.context


def text_of(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("expected text here; put quotes around it")
    return value


def _fixed(text: str) -> str:
    if "${" in text:
        raise ValueError("this cannot come from a ${...} value; write it out")
    return text


def _variable(name: str) -> str:
    if not re.fullmatch(r"[a-z][\w-]{0,63}", name, re.ASCII) or name in _RESERVED:
        raise ValueError(
            f"{printable(name, 60)!r} cannot be a name; start with a small letter, use no dots or"
            " spaces, and avoid alert, run and last"
        )
    return name


def unknown(noun: str, name: str, known: Collection[str]) -> str:
    mend = suggestion(name, known) if known else f"add it under `{noun}s` in kairos.yaml"
    return f"no {noun} is called {printable(name, 60)!r}; {mend}"


def _agent(name: str, info: ValidationInfo) -> str:
    settings = scope_of(info).settings
    if settings and name not in settings.agents:
        raise ValueError(unknown("agent", name, settings.agents))
    return name


def _template(value: Any, info: ValidationInfo) -> Template:
    return parse_template(text_of(value), scope_of(info).names)


def _command(value: Any, info: ValidationInfo) -> ShellCommand:
    text = checked_command(text_of(value))
    return ShellCommand.compile(parse_template(text, scope_of(info).names, for_shell=True))


def _expression(value: Any, info: ValidationInfo) -> Expression:
    return parse_expression(text_of(value), scope_of(info).names)


# What an alert may never choose: an agent, a channel, a recipient.
Fixed = Annotated[str, AfterValidator(_fixed)]
AgentName = Annotated[Fixed, AfterValidator(_agent)]
Variable = Annotated[str, AfterValidator(_variable)]
Text = Annotated[Template, PlainValidator(_template)]
Command = Annotated[ShellCommand, PlainValidator(_command)]
Test = Annotated[Expression, PlainValidator(_expression)]
