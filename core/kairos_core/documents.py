"""Reading the YAML and JSON that users write, with errors that name file, line, key and mend."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from kairos_core.errors import BadInputError
from kairos_core.text import printable

MAX_BYTES = 1_000_000
MAX_DEPTH = 40
MAX_TEXT_LENGTH = 100_000
# Both are counted with every alias expanded, which is what makes an alias bomb harmless.
MAX_VALUES = 50_000
MAX_CHARACTERS = MAX_BYTES
MAX_ERRORS_SHOWN = 10
# Not `~`, which is the home folder.
NULLS = ("", "null", "Null", "NULL")
JSON_MEND = "JSON takes only double quotes, no comments and no trailing commas"
YAML_MEND = "check the indentation, and quote a value that holds `: ` or starts with ! * @ or {"
NO_BREAK_SPACE = "\xa0"
PASTED_MEND = "retype its no-break spaces, which come with text copied from a web page"
_LINE_MENDS = {
    r"^ *\t": "indent with spaces, not tabs",
    NO_BREAK_SPACE: PASTED_MEND,
    r"^```": "remove the lines of backticks",
}
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH}"
TOO_MANY = f"more than the limit of {MAX_VALUES:,} values"

Key = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


def plain_key(key: str) -> str:
    """`Quiet-Hours` and `quiet hours` both mean `quiet_hours`."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


@dataclass(frozen=True)
class Document:
    """YAML scalars are all text here, so that `23:00`, `+1555` and `off` stay what was typed."""

    source: str
    data: Any
    lines: dict[Key, int] = field(default_factory=dict)

    def validate(self, model: type[Model], context: Any = None) -> Model:
        try:
            # JSON can spell half a character, which no pipe, database or message takes.
            json.dumps(self.data, ensure_ascii=False).encode()
            return model.model_validate({} if self.data is None else self.data, context=context)
        except UnicodeEncodeError:
            raise BadInputError(f"{self.source}: a \\u escape spells half a character") from None
        except ValidationError as error:
            details = error.errors(include_url=False)[:MAX_ERRORS_SHOWN]
            raise BadInputError("\n".join(map(self._explain, details))) from None

    def locate(self, key: Sequence[str | int]) -> str:
        """`file:line: some.key`, at the nearest line that the file has."""
        known: Key = ()
        for part in key:
            longer = (*known, plain_key(part) if isinstance(part, str) else part)
            known = longer if longer in self.lines else known
        where = f"{self.source}:{self.lines[known]}" if known else self.source
        dotted = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)
        return f"{where}: {printable(dotted.lstrip('.'))}" if key else where

    def _explain(self, error: ErrorDetails) -> str:
        context = error.get("ctx", {})
        key = (*error["loc"], context["key"]) if error["type"] == "bad_key" else error["loc"]
        cause = {
            "missing": "this is required; add it",
            "model_type": "expected keys with values here, like `key: value`",
            "dict_type": "expected keys with values here, like `key: value`",
            "tuple_type": "expected a list here, like [a, b]",
            "path_type": "expected a path here, like ~/src",
            "bool_parsing": "expected true or false",
        }.get(error["type"], error["msg"].removeprefix("Value error, "))
        return f"{self.locate(key)}: {printable(cause.replace('Input should', 'should'), 500)}"


def read_document(path: Path) -> Document:
    try:
        # Non-blocking, so that a pipe in the file's place cannot hang the daemon.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            content = file.read(MAX_BYTES + 1) or b""
    except OSError as error:
        raise BadInputError(f"{path}: cannot read it: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise BadInputError(f"{path}: larger than the limit of 1 MB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInputError(f"{path}:{line}: not UTF-8 text; save it as UTF-8") from None
    is_json = path.suffix.lower() == ".json" or re.match(r'\s*{\s*"', text) is not None
    return parse_document(text, str(path), is_json=is_json)


def parse_document(text: str, source: str, *, is_json: bool = False) -> Document:
    try:
        if is_json:
            data = json.loads(text) if text.strip() else None
            # Read again as YAML, for its lines, its limits and its check on repeated keys.
            return Document(source, data, _Builder(source).build(_json_as_yaml(text)).lines)
        return _Builder(source).build(text)
    except json.JSONDecodeError as error:
        raise BadInputError(
            f"{source}:{error.lineno}: not valid JSON: {error.msg}; {JSON_MEND}"
        ) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = _yaml_mistake(str(error.problem), text.splitlines()[:line])
        raise BadInputError(f"{source}:{line}: {cause}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BadInputError(f"{source}: cannot be read: {printable(str(error))}") from None
    except RecursionError:
        raise BadInputError(f"{source}: {TOO_DEEP}") from None


def _yaml_mistake(problem: str, lines: Sequence[str]) -> str:
    # Newer versions of libyaml have a limit too, and reach it while they look ahead.
    if "nesting depth" in problem:
        return TOO_DEEP
    if "another document" in problem:
        return "a second document begins here; remove this `---`"
    # A mistake often shows only on the line after it.
    near = product(reversed(lines[-2:]), _LINE_MENDS.items())
    mend = next((mend for line, (form, mend) in near if re.search(form, line)), YAML_MEND)
    return f"not valid YAML: {problem}; {mend}"


def _json_as_yaml(text: str) -> str:
    """YAML takes no tab in front of a line, and no character that is escaped in two halves."""
    return re.sub(r"\\u[dD]", r"\\u0", text.replace("\t", " "))


class _Builder:
    def __init__(self, source: str) -> None:
        self._source = source
        self._lines: dict[Key, int] = {}
        self._values = 0
        self._characters = 0

    def build(self, text: str) -> Document:
        self._screen(text)
        root = yaml.compose(text, yaml.CBaseLoader)
        return Document(self._source, root and self._value(root, ()), self._lines)

    def _screen(self, text: str) -> None:
        """Before there is a tree, since libyaml builds one of any size and depth."""
        depth = 0
        for count, event in enumerate(yaml.parse(text, yaml.CBaseLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self._error(event, TOO_DEEP)
            # A value has at most a key, a start and an end.
            if count > 3 * MAX_VALUES:
                raise self._error(event, TOO_MANY)
            # YAML would take the `!` of `!down` for a tag and drop it, which inverts the meaning.
            if getattr(event, "tag", None):
                raise self._error(event, "a value starts with !; put quotes around it")

    def _value(self, node: yaml.Node, key: Key) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self._error(node, TOO_MANY)
        if len(key) > MAX_DEPTH:
            raise self._error(node, TOO_DEEP)
        self._lines.setdefault(key, node.start_mark.line + 1)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, key)
        if isinstance(node, yaml.ScalarNode):
            return None if not node.style and node.value in NULLS else self._text(node)
        return [self._value(item, (*key, index)) for index, item in enumerate(node.value)]

    def _text(self, node: yaml.ScalarNode) -> str:
        text: str = node.value
        self._characters += len(text)
        if len(text) > MAX_TEXT_LENGTH:
            raise self._error(node, f"longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        if self._characters > MAX_CHARACTERS:
            raise self._error(node, "its aliases make it larger than the limit of 1 MB")
        return text

    def _mapping(self, node: yaml.MappingNode, key: Key) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for name_node, value_node in node.value:
            if not isinstance(name_node, yaml.ScalarNode):
                raise self._error(name_node, "a key must be text; put quotes around this value")
            name = self._text(name_node)
            if name.startswith(NO_BREAK_SPACE):
                raise self._error(name_node, f"this line is not really indented; {PASTED_MEND}")
            if name in own:
                raise self._error(name_node, f"{printable(name)} is set twice; keep one")
            inner = (*key, plain_key(name))
            self._lines[inner] = name_node.start_mark.line + 1
            value = self._value(value_node, inner)
            if name == "<<" and isinstance(value, dict):
                merged |= value
            else:
                own[name] = value
        return merged | own

    def _error(self, node: Any, cause: str) -> BadInputError:
        return BadInputError(f"{self._source}:{node.start_mark.line + 1}: {cause}")
