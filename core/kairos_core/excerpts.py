"""The part of a program's output that says what went wrong, fit to be sent to a phone."""

import re

from kairos_core.text import printable

# Whole words only, and not in "0 failed", "no error", "failed=0", "error.html" or "on-error".
ERROR_PATTERN = (
    r"\b(?=[A-Zefpt])(?<![/.-])(?<!\b0 )(?<!\b[Nn]o )"
    r"(?:(?i:error|fatal|failed|panic|traceback)|ERR!|[A-Z]\w{1,40}(?:Error|Exception))"
    r"(?![\w/-]|\.\w|[:=] ?0\b(?!\.))"
)
MAX_LINE_LENGTH = 1000

_COLOURS = r"\x1b\[[0-9;?]*[A-Za-z]"
# What is kept in front of each secret is the first group.
_SECRETS = (
    r"(://)[^/\s?]+(?=@)",
    r"(://[^\s?]+\?)\S+",
    r"(?i)(\b(?:bearer|basic) )[\w.~+/=-]{8,}",
    r"""(?i)((?:token|secret|passw(?:or)?d|[_-]key|apikey)["']?(?: ?= ?|: ?))(?:"[^"]*"|\S+)""",
    r"\b(sk-|gh[pousr]_|github_pat_|xox[a-z]-|AKIA)[\w-]{12,}",
)


def without_colours(text: str) -> str:
    return re.sub(_COLOURS, "", text)


def excerpt(output: str) -> str:
    """The first line that speaks of an error, and the last line. Known forms of secret go."""
    lines = [
        line[:MAX_LINE_LENGTH] for line in without_colours(output).splitlines() if line.strip()
    ]
    first_error = next((line for line in lines if re.search(ERROR_PATTERN, line)), None)
    chosen = dict.fromkeys(filter(None, [first_error, *lines[-1:]]))
    return " … ".join(printable(without_secrets(line), 130) for line in chosen)


def describe_ending(ending: int | str, output: str = "") -> str:
    """How a program ended, from its status or in words, to follow its name in a sentence."""
    if isinstance(ending, int):
        ending = f"was ended by signal {-ending}" if ending < 0 else f"exited with status {ending}"
    return ": ".join(filter(None, (ending, excerpt(output))))


def without_secrets(line: str) -> str:
    for pattern in _SECRETS:
        line = re.sub(pattern, r"\1***", line)
    return line
