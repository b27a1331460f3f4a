"""Every tool that Kairos knows, and the only variables that it keeps of any environment."""

import logging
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
from kairos_core.patterns import SlowPatternError, searcher

if TYPE_CHECKING:
    from kairos_core.settings.sessions import ToolSettings

log = logging.getLogger(__name__)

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
    search, given_up = searcher(tool.command), False

    def match(command: CommandLine) -> Kind | None:
        nonlocal given_up
        # As `ps` shows it, and as the user typed it: without a folder or an interpreter.
        forms = (command.whole, (command.program, *command.arguments))
        try:
            if not given_up and any(search(" ".join(f)[:MATCHED_CHARACTERS]) for f in forms):
                return Kind.SESSION
        except SlowPatternError as error:
            # Or every such process would hold up a sample.
            given_up = True
            log.warning("sessions.tools: %s is no longer recognised: %s", tool.name, error)
        return None

    return Recogniser(tool.name, match, is_users_own=True)
