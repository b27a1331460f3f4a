"""Editing JSON as text, so that the rest of a user's file stays byte for byte, comments too.

`without` is the exact inverse of `with_item`.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

# Both may lack their end, or each opening in a broken file would begin a search to its last line.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|\A\ufeff"
_TOKEN = re.compile(rf"{_STRING}|[][{{}}:,]|[^][{{}}:,\s]+")

Place = Sequence[str | int]


@dataclass
class _Node:
    # Where its key begins, in an object; then where its value begins and ends.
    lead: int
    start: int
    end: int
    items: dict[str | int, "_Node"] = field(default_factory=dict)


def parse(text: str) -> Any:
    """Raises `ValueError` unless this is JSON, with or without comments and with no key twice."""
    return json.loads(_blanked(text), object_pairs_hook=_once_each)


def source(text: str, place: Place) -> str:
    node = _find(text, place)
    return text[node.start : node.end]


def replaced(text: str, place: Place, new_source: str) -> str:
    node = _find(text, place)
    return text[: node.start] + new_source + text[node.end :]


def with_item(text: str, place: Place, key: str | None, value: Any) -> str:
    """Add a member to the end of an object or, with no key, an item to the end of a list."""
    parent = _find(text, place)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    outer = newline + step * len(place)
    entry = ("" if key is None else f"{json.dumps(key)}: ") + json.dumps(value, indent=step)
    entry = f"\n{entry}".replace("\n", outer + step)
    if parent.items:
        end = list(parent.items.values())[-1].end
        return f"{text[:end]},{entry}{text[end:]}"
    return text[: parent.end - 1] + entry + outer + text[parent.end - 1 :]


def without(text: str, place: Place) -> str:
    parent = _find(text, place[:-1])
    node = parent.items[place[-1]]
    items = list(parent.items.values())
    blanked = _blanked(text)
    before, after = re.sub(r"\r?\n[ \t]*\Z", "", text[: node.lead]), text[node.end :]
    if not _blanked(f"{before}?").endswith("?"):
        # That line end closes a comment.
        before = text[: node.lead]
    if len(items) == 1:
        return before + re.sub(r"\A\r?\n[ \t]*", "", after)
    if node is items[0]:
        comma = blanked.index(",", node.end) - node.end
        return before + after[:comma] + after[comma + 1 :]
    comma = blanked.rindex(",", 0, node.lead)
    return before[:comma] + before[comma + 1 :] + after


def _blanked(text: str) -> str:
    """With spaces in place of comments, so that positions and line numbers still hold."""
    return re.sub(
        rf"({_STRING})|{_COMMENT}", lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text
    )


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"{key!r} is set twice")
        members[key] = value
    return members


def _find(text: str, place: Place) -> _Node:
    tokens = _TOKEN.finditer(_blanked(text))
    node = _read(next(tokens), tokens)
    for key in place:
        node = node.items[key]
    return node


def _read(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    node = _Node(first.start(), first.start(), first.end())
    if first[0] not in ("{", "["):
        return node
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            continue
        if first[0] == "[":
            node.items[len(node.items)] = _read(token, tokens)
        else:
            next(tokens)
            member = node.items[json.loads(token[0])] = _read(next(tokens), tokens)
            member.lead = token.start()
    node.end = token.end()
    return node
