"""OpenCode: version 1 is one process, and version 2's terminals are clients of one service."""

import os

from kairos_core.agents.folders import opencode_state_folder
from kairos_core.agents.recogniser import Candidate, CommandLine, Description, Kind, Recogniser

_NOT_SESSIONS = {
    *("agent", "api", "auth", "completion", "db", "debug", "export", "import", "mcp", "models"),
    *("plugin", "service", "session", "stats", "uninstall", "upgrade"),
}


def _match(command: CommandLine) -> Kind | None:
    if command.program not in ("opencode", ".opencode") or command.asks_for_help:
        return None
    if "--service" in command.arguments and command.arguments[0] == "serve":
        return Kind.DAEMON
    return Kind.SESSION if _NOT_SESSIONS.isdisjoint(command.arguments[:1]) else None


def _describe(process: Candidate) -> Description:
    service = str(opencode_state_folder(process.environment) / "service.json")
    alone = "--standalone" in process.command.arguments
    # The npm packages tell the versions apart. Otherwise, only version 2 has a service.
    second = (
        alone
        or _match(process.command) is Kind.DAEMON
        or "/@opencode/" in process.executable
        or ("/node_modules/opencode-" not in process.executable and os.path.exists(service))
    )
    return Description(
        mode="2" if second else "1", is_client=second and not alone, changes_with=service
    )


OPENCODE = Recogniser(
    "opencode",
    _match,
    _describe,
    markers=["OPENCODE_SESSION_ID"],
    pid_marker="OPENCODE_PID",
    locations=["OPENCODE_CONFIG_DIR", "OPENCODE_DB"],
    has_launcher=True,
)
