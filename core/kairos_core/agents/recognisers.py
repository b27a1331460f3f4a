"""Every tool that Kairos knows, and the only variables that it keeps of any environment."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from kairos_core.agents.aider import AIDER
from kairos_core.agents.claude_code.recognise import CLAUDE_CODE
from kairos_core.agents.codex.recognise import CODEX
from kairos_core.agents.copilot import COPILOT
from kairos_core.agents.cursor import CURSOR
from kairos_core.agents.gemini.recognise import GEMINI
from kairos_core.agents.kairos_run import RUN, WORKFLOW_VARIABLE
from kairos_core.agents.openclaw.recognise import OPENCLAW
from kairos_core.agents.opencode.recognise import OPENCODE
from kairos_core.agents.recogniser import CommandLine, Kind, Recogniser

if TYPE_CHECKING:
    from kairos_core.settings.sessions import ToolSettings

BUILT_IN = (
    CLAUDE_CODE,
    CODEX,
    GEMINI,
    OPENCODE,
    AIDER,
    CURSOR,
    COPILOT,
    OPENCLAW,
)

LOCATIONS = frozenset(
    {"HOME", "TMPDIR", "XDG_RUNTIME_DIR"}
    | {f"XDG_{kind}_HOME" for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    | {name for tool in BUILT_IN for name in tool.locations}
)
MARKERS = {
    name: tool for tool in (RUN, *BUILT_IN) for name in (*tool.markers, tool.pid_marker) if name
}
# Environments hold API keys, so nothing else is taken from them.
KEPT_VARIABLES = LOCATIONS.union(MARKERS, [WORKFLOW_VARIABLE])
# A pattern that backtracks must not be fed a command line of many kilobytes.
MATCHED_CHARACTERS = 1000


def recognisers(own_tools: Iterable["ToolSettings"]) -> tuple[Recogniser, ...]:
    """In the order in which they are tried."""
    return (RUN, *map(_from_settings, own_tools), *BUILT_IN)


def _from_settings(tool: "ToolSettings") -> Recogniser:
    def match(command: CommandLine) -> Kind | None:
        # As `ps` shows it, and as the user typed it: without a folder or an interpreter.
        forms = (command.whole, (command.program, *command.arguments))
        found = any(tool.command.search(" ".join(form)[:MATCHED_CHARACTERS]) for form in forms)
        return Kind.SESSION if found else None

    return Recogniser(tool.name, match, is_users_own=True)
