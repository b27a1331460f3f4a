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
_OTHER_SPELLING = re.compile(r"(?:(?<![\\$])\$|\{\{ ?)([a-z]\w*)((?:\.\w+)*)")
# `--log=x` and `log=$log` set nothing. `as $log |` is jq's way.
_COMMAND_SETS = re.compile(
    r"(?<![\w-])(\w+)=(?!\"?\$\1\b)|\bfor +\w+(?= +in\b|;)|\bread [\w -]+|\bas \$\w+(?= *\|)"
)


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
    # Beside `${log}`, a `$log` is meant for another program, as in `jq --arg log ${log} '$log'`.
    saved = {name.removesuffix(".*") for name in known if name.endswith(".*")}
    _refuse_other_spellings(text, saved.difference(names), for_shell)
    return Template(texts, names)


def _refuse_other_spellings(text: str, ours: set[str], for_shell: bool) -> None:
    """A shell would put nothing for `$log`, and `rm -r /data/$log` must not run like that."""
    settings = _COMMAND_SETS.finditer(text) if for_shell else ()
    its_own = {"$" + name for setting in settings for name in re.findall(r"\w+", setting[0])}
    for found in _OTHER_SPELLING.finditer(text):
        if found[1] in ours and found[0].partition(".")[0] not in its_own:
            name = printable(found[1] + found[2], 60)
            raise ValueError(f"at character {found.start() + 1}: write this value as ${{{name}}}")


def value_of(values: Values, name: str, missing: str | None = None) -> str:
    """Never empty for want of a value, which would turn `rm -r /data/${name}` into a disaster."""
    if (value := look_up(values, name)) is not None:
        return whole(as_text(value))
    if missing is not None:
        return missing
    cause = "nothing has saved it"
    if name.startswith("alert."):
        field = name.removeprefix("alert.")
        cause = f"the run's alert lacks it; by hand, start the run with --alert {field}=VALUE"
    raise KairosError(f"${{{name}}} has no value: {cause}")


def whole(text: str) -> str:
    """JSON can spell half a character, which no pipe or database takes."""
    return text.encode(errors="replace").decode()
