"""The agents that workflows and triage may run."""

import shlex
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from kairos_core.settings.fields import (
    AnyCase,
    Duration,
    FullPath,
    Section,
    ShellCommand,
    at_most,
    bad_key,
)
from kairos_core.units import MINUTE

Tool = Annotated[Literal["claude-code", "codex", "gemini", "opencode", "openclaw"], AnyCase]
Words = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value),
]


class Agent(Section):
    tool: Tool | None = Field(None, description="The tool whose headless mode does the task.")
    command: ShellCommand | None = Field(
        None,
        description="In place of `tool`: a shell command that reads the task and prints an answer.",
    )
    program: FullPath | None = Field(None, description="The tool's path, if not on the PATH.")
    arguments: Words = Field((), description="More flags for the tool, such as its model.")
    permissions: Words | None = Field(
        None, description="The tool's permission flags, in place of those that keep it to reading."
    )
    folder: FullPath | None = Field(
        None, description="Where it works unless the workflow says. By default, the home folder."
    )

    @model_validator(mode="after")
    def _tool_or_command(self) -> Self:
        if (self.tool is None) == (self.command is None):
            raise ValueError("give either `tool`, such as claude-code, or `command`")
        for key in ("program", "arguments", "permissions"):
            if self.command and getattr(self, key):
                raise bad_key(key, "only an agent with a `tool` takes this; put it in the command")
        return self


class TriageSettings(Section):
    agent: str = Field(description="The agent, from `agents`, that looks at new findings.")
    timeout: Duration = Field(
        MINUTE, ge=1, le=10 * MINUTE, description="The longest that an alert waits for its verdict."
    )
    instructions: str = Field("", description="What the agent should know about this machine.")
    max_findings: int = Field(
        20, ge=1, le=200, description="The most findings handed over at once."
    )
    daily_cap: int = Field(50, ge=0, description="The most times that it runs in 24 hours.")


Agents = Annotated[dict[str, Agent], at_most(100)]
