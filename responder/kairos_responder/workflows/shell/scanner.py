"""Finds how each value in a shell command is quoted.

It follows only the common part of the POSIX grammar. Where it cannot be sure how every shell
reads on, it refuses all the values from there.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NoReturn

from kairos_responder.workflows.shell.uses import VALUE, check_use

MAX_DEPTH = 20

# Expansions that are plainly over where they seem to be, and hold no value.
_HARMLESS = re.compile(
    r"""`[^`\\'"\0]*`|\$\{[^{}`\\'"()\0]*\}|\$\(\((?:[^()`\\'"\0]|\([^()`\\'"\0]*\))*\)\)|\$\$"""
)
_UNSURE_IN_QUOTES = {
    "`": "in or after backticks; use $(...)",
    "$((": "in or after arithmetic, which runs what it reads; use expr",
    "$[": "in or after arithmetic, which runs what it reads; use expr",
    "${": "in or after the shell's own ${...}; set a variable first",
    "$\\\n": "after a $ at the end of a line; join the lines",
    f"\\{VALUE}": "after a backslash; for the shell's own ${...}, write $${...}",
}
_UNSURE = _UNSURE_IN_QUOTES | {
    "$'": "in or after $'...', which not every shell has; use printf",
    '$"': 'in or after $"...", which not every shell has; drop the $',
    "((": "in or after arithmetic, which runs what it reads; use expr",
    "[[": "in or after [[ ]], which runs what it reads; use [ ]",
    "=(": "in or after an array, which not every shell has",
}
_HERE_DOCUMENT = re.compile(r"""<<-?[ \t]*(['"]?)(\w+)\1(?=\s)""")
_IN_HERE_DOCUMENT = "in or after a here-document; pipe it from printf '%s\\n'"
_REDIRECTION = re.compile(r"[<>]&|>[>|]|<>|[<>]")
_SEPARATOR = re.compile(r"&&|\|\||[;&|()\n]")
_WORD_ENDS = " \t\n;&|()<>"


class Quoting(Enum):
    NONE = auto()
    DOUBLE = auto()
    SINGLE = auto()


def scan(text: str) -> list[Quoting]:
    """How each `VALUE` in `text` is quoted. Raises `ValueError` for one that is badly placed."""
    scanner = _Scanner(text)
    try:
        if VALUE in text:
            scanner.commands()
    except _UnsureError as error:
        if len(scanner.places) < text.count(VALUE):
            raise ValueError(f"a ${{...}} value cannot be kept as plain text {error}") from None
        scanner.end_open_commands()
    return scanner.places


class _UnsureError(Exception):
    pass


@dataclass
class _Command:
    # Without their quotes. The last is the one being read.
    words: list[str] = field(default_factory=list)
    # A value went into the pipe that it reads.
    fed_a_value: bool = False


class _Scanner:
    def __init__(self, text: str) -> None:
        self.places: list[Quoting] = []
        self._text = text
        self._at = 0
        # The command being read, inside those whose $(...) it is in.
        self._open: list[_Command] = []
        self._delimiters: list[str] = []

    def commands(self) -> None:
        """Reads to the end of the text, or of the $(...) that it is in."""
        if len(self._open) > MAX_DEPTH:
            self._unsure(f"more than {MAX_DEPTH} levels deep")
        self._open.append(_Command())
        brackets = 0
        while self._at < len(self._text) and not (brackets < 0 and len(self._open) > 1):
            if not self._text.startswith("((", self._at) and (mark := self._take(_SEPARATOR)):
                brackets += (mark[0] == "(") - (mark[0] == ")")
                self._separate(mark[0])
            else:
                self._token()
        self._separate(";")
        self._open.pop()

    def end_open_commands(self) -> None:
        for command in self._open:
            check_use(command.words, command.fed_a_value)

    def _separate(self, mark: str) -> None:
        command = self._open[-1]
        check_use(command.words, command.fed_a_value)
        carried = command.fed_a_value and (mark == "|" or not command.words)
        self._open[-1] = _Command(fed_a_value=carried or (mark == "|" and bool(self.places)))
        while mark == "\n" and self._delimiters:
            end = re.compile(rf"[^\0]*?^\t*{self._delimiters.pop(0)}$", re.MULTILINE)
            if not self._take(end):
                self._unsure(_IN_HERE_DOCUMENT)

    def _token(self) -> None:
        words = self._open[-1].words
        if self._take(r"[ \t]+|\\\n|\d+(?=[<>])"):
            return
        if comment := self._take("#.*"):
            self.places += [Quoting.NONE] * comment[0].count(VALUE)
        elif here := self._take(_HERE_DOCUMENT):
            self._delimiters.append(here[2])
        elif self._text.startswith("<<", self._at):
            self._unsure(_IN_HERE_DOCUMENT)
        elif redirection := self._take(_REDIRECTION):
            self._take(r"[ \t]*")
            target = [""]
            self._word(target)
            if VALUE in target[0] and "&" in redirection[0]:
                raise ValueError("a ${...} value cannot name a file descriptor; name a file")
        else:
            words.append("")
            self._word(words)
            if words[-1] == "case" and len(self._open) > 1:
                self._unsure("after a `case` inside $(...); move it out")

    def _word(self, words: list[str]) -> None:
        self._check_ahead(_UNSURE)
        while self._at < len(self._text) and self._text[self._at] not in _WORD_ENDS:
            if quoted := self._take("'([^']*)'?"):
                self.places += [Quoting.SINGLE] * quoted[1].count(VALUE)
                words[-1] += quoted[1]
            elif self._take('"'):
                while self._at < len(self._text) and not self._take('"'):
                    self._piece(words, Quoting.DOUBLE)
            else:
                self._piece(words, Quoting.NONE)

    def _piece(self, words: list[str], quoting: Quoting) -> None:
        self._check_ahead(_UNSURE if quoting is Quoting.NONE else _UNSURE_IN_QUOTES)
        if harmless := self._take(_HARMLESS):
            words[-1] += harmless[0]
        elif self._take(r"\$\("):
            before = len(self.places)
            self.commands()
            words[-1] += VALUE if len(self.places) > before else "$()"
        elif character := self._take(r"(?s)\\\n|\\?(.)"):
            words[-1] += character[1] or ""
            self.places += [quoting] * (character[1] == VALUE)

    def _check_ahead(self, unsure: dict[str, str]) -> None:
        if not _HARMLESS.match(self._text, self._at):
            for start, where in unsure.items():
                if self._text.startswith(start, self._at):
                    self._unsure(where)

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if match := re.compile(pattern).match(self._text, self._at):
            self._at = match.end()
        return match

    def _unsure(self, where: str) -> NoReturn:
        raise _UnsureError(where)
