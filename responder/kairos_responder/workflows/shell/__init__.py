"""Shell commands with values in them.

A value never becomes part of the command's text. It travels in an environment variable, and the
text names that variable in whatever way its place needs. The shell does not read the result of an
expansion as syntax, so no escaping is involved, and none can be wrong.
"""

from dataclasses import dataclass

from kairos_core.errors import KairosError
from kairos_core.units import format_size
from kairos_responder.workflows.shell.scanner import Quoting, scan
from kairos_responder.workflows.shell.uses import VALUE
from kairos_responder.workflows.templates import Template, Values, value_of

# Linux takes no more than 128 KiB in one variable or argument.
MAX_VALUE_BYTES = 128_000

_REFERENCES = {Quoting.NONE: '"${%s}"', Quoting.DOUBLE: "${%s}", Quoting.SINGLE: "'\"${%s}\"'"}


@dataclass(frozen=True)
class ShellCommand:
    template: Template
    script: str

    @classmethod
    def compile(cls, template: Template) -> "ShellCommand":
        """Raises `ValueError` for a value in a place where it might not stay data."""
        if any(VALUE in text for text in template.texts):
            raise ValueError("a command cannot hold a NUL character; remove it")
        places = iter(scan(VALUE.join(template.texts)))
        variables = _variables(template)
        return cls(
            template, template.fill(lambda name: _REFERENCES[next(places)] % variables[name])
        )

    def environment(self, values: Values) -> dict[str, str]:
        variables = _variables(self.template)
        return {variable: _passable(values, name) for name, variable in variables.items()}


def _variables(template: Template) -> dict[str, str]:
    names = dict.fromkeys(template.names)
    return {name: f"KAIROS_VALUE_{number}" for number, name in enumerate(names, 1)}


def _passable(values: Values, name: str) -> str:
    value = value_of(values, name)
    if "\0" in value:
        raise KairosError(f"${{{name}}} holds a NUL character, which no command can be given")
    if len(value.encode()) > MAX_VALUE_BYTES:
        limit = format_size(MAX_VALUE_BYTES)
        raise KairosError(f"${{{name}}} is over the {limit} that a command can take; use a file")
    return value
