"""`kairos run`, which makes a session of anything."""

from collections.abc import Sequence

from kairos_core.agents.recogniser import Candidate, CommandLine, Description, Kind, Recogniser

SESSION_VARIABLE = "KAIROS_SESSION"
WORKFLOW_VARIABLE = "KAIROS_WORKFLOW_RUN"


def _split_options(words: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """The leading options, each of which takes a value, and the words after them."""
    options = {}
    while words and words[0].startswith("--") and words[0] != "--":
        name, equals, value = words[0].partition("=")
        options[name] = value if equals else "".join(words[1:2])
        words = words[1 if equals else 2 :]
    return options, words


def _match(command: CommandLine) -> Kind | None:
    if command.program not in ("kairos", "kairos_cli") or command.asks_for_help:
        return None
    _, words = _split_options(command.arguments)
    return Kind.SESSION if len(words) > 1 and words[0] == "run" else None


def _describe(process: Candidate) -> Description:
    _, words = _split_options(process.command.arguments)
    options, _ = _split_options(words[1:])
    return Description(name=options.get("--name", ""))


RUN = Recogniser("run", _match, _describe, markers=[SESSION_VARIABLE])
