"""`kairos run`, which makes a session of anything."""

from collections.abc import Sequence

from kairos_core.agents.recogniser import Candidate, CommandLine, Description, Kind, Recogniser

SESSION_VARIABLE = "KAIROS_SESSION"
WORKFLOW_VARIABLE = "KAIROS_WORKFLOW_RUN"


def _split_options(words: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """The leading options, each of which takes a value, and the words after them."""
    options, at = {}, 0
    while at < len(words) and words[at].startswith("--") and words[at] != "--":
        name, equals, value = words[at].partition("=")
        options[name] = value if equals else "".join(words[at + 1 : at + 2])
        at += 1 if equals else 2
    return options, words[at:]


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
