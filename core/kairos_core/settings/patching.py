"""A JSON merge patch of the settings, taken whole or not at all."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import SecretStr

from kairos_core.documents import plain_key
from kairos_core.errors import BadInputError, KairosError
from kairos_core.settings.layers import Layers, shown, validated, written
from kairos_core.settings.model import Settings
from kairos_core.settings.overlay import (
    Change,
    Key,
    Overlay,
    Override,
    fingerprint,
    is_within,
    leaves,
    look_up,
    spelt_out,
)
from kairos_core.text import printable, suggestion

# The rest holds commands, or widens what Kairos runs, reads, signals or answers to. A section
# that is added later is closed until it is listed here.
OPEN_SECTIONS = frozenset(
    {
        "asks",
        "channels",
        "history",
        "leftovers",
        "machine",
        "measuring",
        "notifications",
        "quiet_hours",
        "sample_interval",
        "unusual_use",
    }
)
HIDDEN = str(SecretStr("any secret"))
MAX_OVERRIDES = 500
# Those that change nothing included.
MAX_PATCH_VALUES = 5000
MAX_KEY_LENGTH = 200
MAX_VALUE_LENGTH = 10_000


class FileOnlyError(KairosError):
    http_status = 403


def patched(layers: Layers, patch: dict[str, Any], at: float, by: str) -> Layers:
    """`layers` itself when the patch changes nothing."""
    overrides = list(layers.overlay.overrides)
    wanted = list(_wanted(layers, patch))
    if len(overrides) + len(wanted) > MAX_OVERRIDES:
        raise BadInputError(
            f"more than the limit of {MAX_OVERRIDES} changed values; put some in the settings file"
        )
    for override in wanted:
        overrides = [o for o in overrides if not is_within(o.key, override.key)] + [override]
    settings = validated(layers.file, overrides)
    changed = differences(layers.settings, settings)
    if not changed:
        return layers
    # A value that is set back to what the file says goes back to following the file.
    # The closed sections are left out: reading 200 watches again for each value takes seconds.
    open_part = {k: v for k, v in (layers.file.data or {}).items() if plain_key(k) in OPEN_SECTIONS}
    file = replace(layers.file, data=open_part)
    for override in wanted:
        without = [o for o in overrides if o is not override]
        with suppress(BadInputError):
            if not differences(settings, validated(file, without)):
                overrides = without
    full = written(settings)
    overrides = [
        replace(o, value=spelt_out(o.value, look_up(full, o.key))) if o.value is not None else o
        for o in overrides
    ]
    before, after = shown(layers.settings), shown(settings)
    log = [Change(at, by, ".".join(k), look_up(before, k), look_up(after, k)) for k in changed]
    return Layers(layers.file, Overlay(tuple(overrides), (*layers.overlay.changes, *log)), settings)


def differences(before: Settings, after: Settings) -> list[Key]:
    """The keys whose values differ, secrets included."""
    old, new = (
        dict(leaves(s.model_dump(by_alias=True, include=set(OPEN_SECTIONS))))
        for s in (before, after)
    )
    return [key for key in old | new if old.get(key) != new.get(key)]


def _wanted(layers: Layers, patch: dict[str, Any]) -> Iterator[Override]:
    present = shown(layers.settings)
    for count, (key, value) in enumerate(leaves(patch, empty=True)):
        if count == MAX_PATCH_VALUES:
            raise BadInputError(f"the patch has more than the limit of {MAX_PATCH_VALUES:,} values")
        name = printable(".".join(key))
        if sum(map(len, key)) > MAX_KEY_LENGTH:
            raise BadInputError(f"{name}: a key is longer than the limit of {MAX_KEY_LENGTH}")
        now = look_up(present, key)
        if value is None:
            _require_known(name, key, look_up(present, key[:-1]))
        # What a GET returned may be sent back: hidden secrets and closed sections stay as they are.
        if value == now or (value == {} and isinstance(now, dict)):
            continue
        section = plain_key(key[0])
        if section in Settings.model_fields and section not in OPEN_SECTIONS:
            raise FileOnlyError(f"{name} changes only through a file; edit {layers.file.source}")
        text = str(value)
        if len(text) > MAX_VALUE_LENGTH:
            raise BadInputError(f"{name}: longer than the limit of {MAX_VALUE_LENGTH:,} characters")
        if HIDDEN in text:
            raise BadInputError(f"{name}: {HIDDEN} only stands for a secret; send the real value")
        yield Override(key, value, fingerprint(look_up(layers.file.data, key)))


def _require_known(name: str, key: Key, section: Any) -> None:
    """A null never reaches validation. Names that the user chooses may be gone already."""
    is_chosen = len(key) == 2 and plain_key(key[0]) in ("channels", "agents")
    if isinstance(section, dict) and not is_chosen and plain_key(key[-1]) not in section:
        raise BadInputError(f"{name}: unknown key; {suggestion(key[-1], section)}")
