"""Cursor's agent, which is measured but takes no messages."""

from kairos_core.agents.recogniser import CommandLine, Kind, Recogniser


def _match(command: CommandLine) -> Kind | None:
    # Many programs are called `agent`; Cursor's runs from its own folder of versions.
    installed = command.program in ("agent", "index") and any(
        "cursor-agent/versions/" in word for word in command.whole[:4]
    )
    return Kind.SESSION if installed or command.program == "cursor-agent" else None


CURSOR = Recogniser("cursor", _match, has_launcher=True)
