"""Text with `${name}` in it. A value is put in once, and is never read as a template itself."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from kairos_core.errors import KairosError
from kairos_core.expressions.tree import ExpressionError, resolve_name
from kairos_core.expressions.values import as_text, look_up
from kairos_core.text import printable

Values = Mapping[str, object]

_OPENING = re.compile(r"\$?\$\{")
_NAME = re.compile(r"\s*([^\W\d][\w-]*(?:\.[\w-]+)*)\s*\}")
# `${HOME}`, `${PORT:-80}`, `${1}` and `${#}`.
_SHELLS_OWN = re.compile(r"[A-Z_][A-Z0-9_]*(?![\w.])|[\d#@*?!$-]")


class MissingValueError(KairosError):
    """Putting nothing in its place could turn `rm -r /data/${name}` into something else."""

    def __init__(self, name: str) -> None:
        cause = "the alert has no such field" if name.startswith("alert.") else "nothing saved it"
        super().__init__(f"${{{name}}} has no value: {cause}")


@dataclass(frozen=True)
class Template:
    # One more than there are names: the text before, between and after them.
    texts: Sequence[str]
    names: Sequence[str]

    def fill(self, put: Callable[[str], str]) -> str:
        """`put` gives the text for a name."""
        filled = (put(name) + text for name, text in zip(self.names, self.texts[1:], strict=True))
        return self.texts[0] + "".join(filled)


def parse_template(text: str, known: Collection[str], *, for_shell: bool = False) -> Template:
    """Raises `ValueError`."""
    texts, names, position = [""], [], 0
    while opening := _OPENING.search(text, position):
        texts[-1] += text[position : opening.start()]
        position = opening.end()
        if opening[0] == "$${" or (for_shell and _SHELLS_OWN.match(text, position)):
            texts[-1] += "${"
            continue
        escape = " (for the shell's own ${...}, write $${...})" if for_shell else ""
        if not (name := _NAME.match(text, position)):
            shown = printable(text[opening.start() :], 30)
            raise ValueError(f"{shown!r} is not a value; write one like ${{alert.job}}{escape}")
        try:
            names.append(resolve_name(name[1], opening.start() + 1, known).dotted)
        except ExpressionError as error:
            raise ValueError(f"{error}{escape}") from None
        texts.append("")
        position = name.end()
    texts[-1] += text[position:]
    return Template(texts, names)


def value_of(values: Values, name: str, missing: str | None = None) -> str:
    value = look_up(values, name)
    if value is not None:
        # JSON can spell half a character, which no pipe or database takes.
        return as_text(value).encode(errors="replace").decode()
    if missing is None:
        raise MissingValueError(name)
    return missing
