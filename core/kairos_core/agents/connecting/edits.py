"""The changes that connect a tool: each makes a file's new text from its old, and back again.

None stands for a file that does not exist. `notes` carries what an exact undoing must know.
"""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol

from kairos_core.agents.connecting.json_text import parse, replaced, source, with_item, without
from kairos_core.agents.mailbox import HOOK_SCRIPT
from kairos_core.agents.transcript import dig

Notes = dict[str, Any]

EMPTY = "{}\n"


class Edit(Protocol):
    """Raises `ValueError` at a file that it cannot safely change."""

    def make(self, text: str | None, mailbox: Path, notes: Notes) -> str: ...

    def undo(self, text: str, notes: Notes) -> str | None: ...


@dataclass(frozen=True)
class Hooks:
    tool: str
    events: Sequence[str]
    # What each hook holds besides its command, such as a timeout in the tool's own unit.
    fields: Mapping[str, Any]
    arguments: Sequence[str] = ()

    def make(self, text: str | None, mailbox: Path, notes: Notes) -> str:
        text = _opened(text, notes)
        text = _with_container(text, [], "hooks", {}, notes)
        for event in self.events:
            text = _with_container(text, ["hooks"], event, [], notes)
            # Whatever becomes of the script, the step goes on: some exit statuses would block it.
            script = shlex.quote(str(mailbox / HOOK_SCRIPT))
            arguments = " ".join([self.tool, event, *self.arguments])
            command = f"/bin/sh {script} {arguments} 2>/dev/null || true"
            hook = {"type": "command", "command": command, **self.fields}
            ours = _our_hooks(text, event)
            if not ours:
                text = with_item(text, ["hooks", event], None, {"hooks": [hook]})
            for group, index in ours:
                place: list[str | int] = ["hooks", event, group, "hooks", index, "command"]
                if parse(source(text, place)) != command:
                    text = replaced(text, place, json.dumps(command))
        return text

    def undo(self, text: str, notes: Notes) -> str | None:
        if not text.strip():
            return text
        for event in self.events:
            for group, index in reversed(_our_hooks(text, event)):
                place: list[str | int] = ["hooks", event, group, "hooks"]
                alone = len(parse(source(text, place))) == 1
                text = without(text, place[:-1] if alone else [*place, index])
        for container in reversed(notes.get("added", [])):
            if dig(parse(text), *container) in ({}, []):
                text = without(text, container)
        return _closed(text, notes)


@dataclass(frozen=True)
class Setting:
    key: str
    value: str

    def make(self, text: str | None, mailbox: Path, notes: Notes) -> str:
        text = _opened(text, notes)
        settings = parse(text)
        if self.key not in settings:
            notes["previous"] = None
            return with_item(text, [], self.key, self.value)
        if settings[self.key] != self.value:
            notes["previous"] = source(text, [self.key])
            return replaced(text, [self.key], json.dumps(self.value))
        return text

    def undo(self, text: str, notes: Notes) -> str | None:
        # A value that the user set, before or since, is theirs to change.
        if "previous" not in notes or not text.strip() or dig(parse(text), self.key) != self.value:
            return text
        if notes["previous"] is None:
            return _closed(without(text, [self.key]), notes)
        return replaced(text, [self.key], notes["previous"])


@dataclass(frozen=True)
class Plugin:
    """A whole file of ours, known by its first line."""

    template: str

    def make(self, text: str | None, mailbox: Path, notes: Notes) -> str:
        if text is not None and not self._is_ours(text):
            raise ValueError("Kairos did not write this file")
        return packaged(self.template).replace('"__MAILBOX__"', json.dumps(str(mailbox)))

    def undo(self, text: str, notes: Notes) -> str | None:
        return None if self._is_ours(text) else text

    def _is_ours(self, text: str) -> bool:
        return text.startswith(packaged(self.template).partition(".")[0])


def packaged(name: str) -> str:
    return files("kairos_core.agents").joinpath(name).read_text()


def _opened(text: str | None, notes: Notes) -> str:
    if text is None or not text.strip():
        notes["blank"] = text
        return EMPTY
    if not isinstance(parse(text), dict):
        raise ValueError("it does not hold a JSON object")
    return text


def _closed(text: str, notes: Notes) -> str | None:
    blank: str | None = notes.get("blank", text)
    return blank if text == EMPTY else text


def _with_container(text: str, place: list[str], key: str, empty: Any, notes: Notes) -> str:
    parent = dig(parse(text), *place)
    if key not in parent:
        notes.setdefault("added", []).append([*place, key])
        return with_item(text, place, key, empty)
    if not isinstance(parent[key], type(empty)):
        raise ValueError(f"`{key}` should be {'a list' if empty == [] else 'an object'}")
    return text


def _our_hooks(text: str, event: str) -> list[tuple[int, int]]:
    return [
        (group, index)
        for group, entry in _numbered(dig(parse(text), "hooks", event))
        for index, hook in _numbered(dig(entry, "hooks"))
        if HOOK_SCRIPT in str(dig(hook, "command"))
    ]


def _numbered(items: Any) -> list[tuple[int, Any]]:
    return list(enumerate(items)) if isinstance(items, list) else []
