"""Gemini CLI: a launcher and its child, whose commands carry no session id."""

from kairos_core.agents.recogniser import CommandLine, Kind, Recogniser

_NOT_SESSIONS = {"mcp", "extensions", "skills", "hooks"}


def _match(command: CommandLine) -> Kind | None:
    if command.program != "gemini" or command.asks_for_help:
        return None
    return Kind.SESSION if _NOT_SESSIONS.isdisjoint(command.arguments[:1]) else None


GEMINI = Recogniser("gemini", _match, locations=["GEMINI_CLI_HOME"], has_launcher=True)
