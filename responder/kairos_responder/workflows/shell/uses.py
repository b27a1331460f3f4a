"""The well-known ways in which a command runs its arguments, which no quoting prevents."""

import re
from collections.abc import Sequence
from itertools import pairwise

# Stands where a value will be. No command can hold it.
VALUE = "\0"

_KEYWORDS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LOADS_CODE = re.compile(r"(PATH|ENV|BASH_ENV|PS4|LD_\w+|DYLD_\w+)=")
# These run the command that follows their options.
_WRAPPERS = re.compile(
    r"sudo|doas|env|exec|command|builtin|nohup|setsid|time|g?timeout|nice|ionice|stdbuf|xargs"
    r"|caffeinate|busybox"
)
_WRAPPER_OPTION = re.compile(r"-|\d|[A-Za-z_]\w*=")
_OPTIONS_WITH_A_WORD = {"-u", "-g", "-s", "-I", "-C", "--user"}
# Any of their arguments may be read as code, or as a variable's name, which bash evaluates.
_EVALUATORS = re.compile(
    r"eval|trap|alias|source|\.|ssh|su|watch|parallel|let|declare|typeset|read|unset|getopts"
)
_DECLARATIONS = {"export", "readonly", "local"}
_SHELLS = re.compile(r"(ba|da|z|k|c|tc|fi)?sh")
# Their first operand is a program, or a format.
_INTERPRETERS = re.compile(
    rf"{_SHELLS.pattern}|python[\d.]*|perl|ruby|node|php|osascript|[gmn]?awk|g?sed|printf"
)
_CODE_FOLLOWS = re.compile(r"-[a-zA-Z]*[ceE]")


def check_use(words: Sequence[str], fed_a_value: bool) -> None:
    """Raises `ValueError` if this simple command would run a value."""
    if any(VALUE in word and _LOADS_CODE.match(word) for word in words):
        raise ValueError("a ${...} value cannot set a variable that chooses which code runs")
    for index, word in enumerate(words):
        # As in `docker exec db sh -c ...` and `find . -exec ...`.
        if _INTERPRETERS.fullmatch(_name(word)) and "-c" in words[index + 1 : index + 2]:
            _check_program(words[index:], fed_a_value)
        elif word in ("-exec", "-execdir"):
            _check_program(words[index + 1 :], fed_a_value)
    _check_program(words, fed_a_value)


def _check_program(words: Sequence[str], fed_a_value: bool) -> None:
    program, *arguments = _from_program(words) or [""]
    name = _name(program)
    if VALUE in program:
        raise ValueError("a ${...} value cannot be the command; use it as an argument")
    if name in _DECLARATIONS:
        code = [argument for argument in arguments if not _ASSIGNMENT.match(argument)]
    elif name in ("test", "["):
        code = [word for before, word in pairwise(arguments) if before == "-v"]
    elif _INTERPRETERS.fullmatch(name):
        code = _script(arguments, takes_variables=name.endswith("awk"))
    else:
        code = arguments if _EVALUATORS.fullmatch(name) else []
    reads_pipe = _SHELLS.fullmatch(name) and all(word.startswith("-") for word in arguments)
    if any(VALUE in word for word in code) or (fed_a_value and reads_pipe):
        raise ValueError(
            f"`{name}` would read a ${{...}} value as code; hand it over as an argument or as"
            " input, like `printf '%s' ${log} | script`"
        )


def _from_program(words: Sequence[str]) -> Sequence[str]:
    wrapped = False
    for index, word in enumerate(words):
        if _WRAPPERS.fullmatch(_name(word)):
            wrapped = True
        elif word in _KEYWORDS or _ASSIGNMENT.match(word):
            continue
        elif (
            VALUE in word
            or not wrapped
            or not (_WRAPPER_OPTION.match(word) or words[index - 1] in _OPTIONS_WITH_A_WORD)
        ):
            return words[index:]
    return []


def _script(arguments: Sequence[str], *, takes_variables: bool) -> list[str]:
    """The options, the first operand, and whatever follows a -c or an -e."""
    code: list[str] = []
    operand_seen = False
    for before, word in pairwise(["", *arguments]):
        if takes_variables and before in ("-v", "-F"):
            continue
        if not operand_seen or _CODE_FOLLOWS.fullmatch(before):
            code.append(word)
        operand_seen |= bool(word) and not word.startswith("-") and before not in ("-o", "-v")
    return code


def _name(program: str) -> str:
    return program.rpartition("/")[2]
