"""The settings in force: the defaults, then the user's file, then the overlay."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from kairos_core.documents import Document
from kairos_core.errors import BadInputError
from kairos_core.excerpts import without_secrets
from kairos_core.settings.model import Settings
from kairos_core.settings.overlay import (
    Key,
    Overlay,
    Override,
    apply,
    fingerprint,
    is_within,
    leaves,
    look_up,
    spelt_out,
)


@dataclass(frozen=True)
class Source:
    key: str
    value: Any
    # `default`, `overlay`, or the file and line.
    source: str


@dataclass(frozen=True)
class Layers:
    file: Document
    overlay: Overlay
    settings: Settings

    @classmethod
    def stack(cls, file: Document, overlay: Overlay) -> "Layers":
        """Leaves out the overrides that an edit of the file has outdone."""
        settings = file.validate(Settings)
        file = replace(file, data=spelt_out(file.data, written(settings)))
        standing = [
            o for o in overlay.overrides if o.replaces == fingerprint(look_up(file.data, o.key))
        ]
        try:
            settings = validated(file, standing) if standing else settings
        except BadInputError:
            standing = _those_that_fit(file, standing)
            settings = validated(file, standing)
        return cls(file, replace(overlay, overrides=tuple(standing)), settings)

    @property
    def etag(self) -> str:
        return fingerprint(apply(self.overlay.overrides, self.file.data))

    def sources(self) -> list[Source]:
        return [
            Source(".".join(key), value, self._source(key))
            for key, value in leaves(shown(self.settings))
        ]

    def _source(self, key: Key) -> str:
        if any(is_within(key, override.key) for override in self.overlay.overrides):
            return "overlay"
        if look_up(self.file.data, key) in (None, {}):
            return "default"
        return self.file.locate(key).rpartition(": ")[0]


def shown(settings: Settings) -> dict[str, Any]:
    """In the shape of `kairos.yaml`, with secrets hidden."""
    whole = settings.model_dump(mode="json", by_alias=True)
    # Commands and watched addresses are plain text, in which people write passwords and tokens.
    return whole | {section: _masked(whole[section]) for section in ("watches", "agents")}


def written(settings: Settings) -> dict[str, Any]:
    """In the same shape, but only what was set."""
    return settings.model_dump(mode="json", by_alias=True, exclude_unset=True)


def validated(file: Document, overrides: Sequence[Override]) -> Settings:
    return Document("settings", apply(overrides, file.data)).validate(Settings)


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [*map(_masked, value)]
    return without_secrets(value) if isinstance(value, str) else value


def _those_that_fit(file: Document, overrides: Sequence[Override]) -> list[Override]:
    """The file no longer has what some of them changed, such as a channel."""

    def parent(override: Override) -> Key:
        return override.key[:-1][:2]

    fitting: list[Override] = []
    for _, siblings in groupby(sorted(overrides, key=parent), parent):
        more = [*fitting, *siblings]
        with suppress(BadInputError):
            validated(file, more)
            fitting = more
    return fitting
