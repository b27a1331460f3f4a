"""Changes made through the API. They lie over the user's file, which is never rewritten."""

import copy
import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from kairos_core.documents import plain_key
from kairos_core.errors import BadInputError
from kairos_core.files import write_whole
from kairos_core.home import Home

FILE_NAME = "settings-overlay.json"
CHANGES_KEPT = 500

Key = tuple[str, ...]


@dataclass(frozen=True)
class Override:
    key: Key
    # None takes the key out, as in a merge patch.
    value: Any
    # A fingerprint of what the file said there. Once it says something else, the file wins.
    replaces: str


@dataclass(frozen=True)
class Change:
    """A line of the log. Secrets are hidden in it."""

    at: float
    by: str
    key: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Overlay:
    overrides: tuple[Override, ...] = ()
    # Oldest first. Kept in the same file, so that no change is ever made without its line.
    changes: tuple[Change, ...] = ()

    @classmethod
    def read(cls, home: Home) -> "Overlay":
        path = home.state / FILE_NAME
        try:
            stored = json.loads(path.read_bytes())
            return cls(
                tuple(Override(**o | {"key": tuple(o["key"])}) for o in stored["overrides"]),
                tuple(Change(**change) for change in stored["changes"]),
            )
        except FileNotFoundError:
            return cls()
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise BadInputError(
                f"{path}: cannot be read ({error}); delete it to go back to your own file alone"
            ) from None

    def write(self, home: Home) -> None:
        kept = Overlay(self.overrides, self.changes[-CHANGES_KEPT:])
        write_whole(home.state / FILE_NAME, json.dumps(asdict(kept), indent=1))


def apply(overrides: Iterable[Override], data: Any) -> dict[str, Any]:
    result: dict[str, Any] = copy.deepcopy(data or {})
    for override in overrides:
        *parents, last = override.key
        node = result
        for parent in parents:
            name = _spelling(node, parent)
            if not isinstance(node.get(name), dict):
                node[name] = {}
            node = node[name]
        if override.value is None:
            node.pop(_spelling(node, last), None)
        else:
            node[_spelling(node, last)] = copy.deepcopy(override.value)
    return result


def spelt_out(data: Any, written: Any) -> Any:
    """With each short form, like `quiet_hours: 11pm-7am`, as keys that a patch can reach into."""
    if isinstance(data, dict):
        return {name: spelt_out(value, look_up(written, (name,))) for name, value in data.items()}
    return written if isinstance(written, dict) else data


def look_up(data: Any, key: Key) -> Any:
    for name in key:
        data = data.get(_spelling(data, name)) if isinstance(data, dict) else None
    return data


def leaves(data: Any, key: Key = (), *, empty: bool = False) -> Iterator[tuple[Key, Any]]:
    """Every value that is no mapping, by its key. A list is one value, as in a merge patch.

    With `empty`, so is a mapping with nothing in it.
    """
    if not isinstance(data, dict) or (empty and not data):
        yield key, data
        return
    for name, value in data.items():
        yield from leaves(value, (*key, name), empty=empty)


def is_within(key: Key, outer: Key) -> bool:
    return [*map(plain_key, key[: len(outer)])] == [*map(plain_key, outer)]


def fingerprint(value: Any) -> str:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=8).hexdigest()


def _spelling(mapping: dict[str, Any], name: str) -> str:
    """The file may say `Quiet-Hours` where a patch says `quiet_hours`."""
    if name in mapping:
        return name
    return next((known for known in mapping if plain_key(known) == plain_key(name)), name)
