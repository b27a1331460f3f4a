"""Which processes are sessions."""

from typing import Annotated

from pydantic import Field

from kairos_core.settings.fields import (
    FullPath,
    OneOrMany,
    Pattern,
    Section,
    ShellCommand,
    at_most,
)


class ToolSettings(Section):
    """A tool of the user's own."""

    # Not `\w`: counted, all of Unicode's letters compile to a pattern of 4 MB.
    name: str = Field(pattern=r"^[A-Za-z0-9_.-]{1,40}$", description="What Kairos calls the tool.")
    command: Pattern = Field(description="A pattern for its command line.")
    deliver: ShellCommand | None = Field(
        None, description="A shell command that takes an ask on its input."
    )


class SessionSettings(Section):
    only_under: Annotated[tuple[FullPath, ...], OneOrMany] = Field(
        (), description="Sessions working elsewhere are never recorded, asked or signalled."
    )
    tools: Annotated[tuple[ToolSettings, ...], at_most(100)] = ()
