"""Loading the settings, loading them again when their files change, and changing them."""

import json
import logging
import threading
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path
from typing import Any

from kairos_core.documents import Document, read_document
from kairos_core.errors import BadInputError, KairosError, UnavailableError
from kairos_core.files import write_whole
from kairos_core.home import Home
from kairos_core.locks import folder_lock
from kairos_core.settings.layers import Layers
from kairos_core.settings.model import Settings
from kairos_core.settings.overlay import FILE_NAME, Overlay
from kairos_core.settings.patching import patched

log = logging.getLogger(__name__)

Stamp = tuple[int, int, int] | None


class LostUpdateError(KairosError):
    http_status = 412


def load_settings(home: Home) -> Settings:
    return load_layers(home).settings


def load_layers(home: Home) -> Layers:
    return Layers.stack(_read_file(home), Overlay.read(home))


class SettingsStore:
    """Call it for the settings in force."""

    layers: Layers

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._subscribers: list[Callable[[], None]] = []
        self._last_good = home.state / "settings-last-good.json"
        self._stamps = self._read_stamps()
        self._found_blank = False
        # Why the file's latest edit was not taken, if it was not.
        self.error: str | None = None
        home.create()
        with folder_lock(home.state):
            try:
                self._take(_read_file(home))
            except BadInputError as error:
                # A worker that restarts must not be brought down by an edit that it had refused.
                if (file := self._recall()) is None:
                    raise
                self._take(file)
                self.error = str(error)

    def __call__(self) -> Settings:
        return self.layers.settings

    def subscribe(self, changed: Callable[[], None]) -> None:
        """`changed` is called when the settings, or the error, have changed."""
        self._subscribers.append(changed)

    def refresh(self) -> None:
        stamps = self._read_stamps()
        if stamps == self._stamps:
            self._found_blank = False
            return
        # An editor empties or moves the file for an instant as it saves. Believe it the next time.
        if _is_blank(stamps[0]) and not _is_blank(self._stamps[0]) and not self._found_blank:
            self._found_blank = True
            return
        with self._lock, folder_lock(self._home.state):
            self._stamps, self._found_blank = stamps, False
            self._reload()
        self._announce()

    def change(
        self, patch: dict[str, Any], at: float, by: str, etags: Container[str] | None = None
    ) -> tuple[Layers, Layers]:
        """Applies a merge patch, unless `etags` rules it out. Returns what was, and what is."""
        self.refresh()
        with self._lock, folder_lock(self._home.state):
            # Another process may have written the overlay since.
            self._take(self.layers.file)
            before = self.layers
            if etags is not None and before.etag not in etags:
                raise LostUpdateError("the settings have changed since you read them; read again")
            after = patched(before, patch, at, by)
            if after is before:
                return before, after
            try:
                after.overlay.write(self._home)
            except OSError as error:
                raise UnavailableError(
                    f"cannot save the change in {self._home.state}: {error.strerror}"
                ) from None
            self.layers = after
            self._stamps = self._stamps[0], self._read_stamps()[1]
        self._announce()
        return before, after

    def _reload(self) -> None:
        try:
            self._take(_read_file(self._home))
            self.error = None
            log.info("settings reloaded")
        except BadInputError as error:
            self.error = str(error)
            log.warning("keeping the last good settings: %s", error)
            # The overlay may have changed too, and does not wait for the file to be mended.
            with suppress(BadInputError):
                self._take(self.layers.file)

    def _take(self, file: Document) -> None:
        overlay = Overlay.read(self._home)
        self.layers = Layers.stack(file, overlay)
        # On a full disk the settings still apply.
        with suppress(OSError):
            # Or an override would come back when the edit that outdid it is undone.
            if self.layers.overlay != overlay:
                self.layers.overlay.write(self._home)
            recalled = self._recall()
            if recalled is None or recalled.data != self.layers.file.data:
                write_whole(self._last_good, json.dumps({file.source: self.layers.file.data}))

    def _recall(self) -> Document | None:
        source = str(self._home.settings_file)
        try:
            return Document(source, json.loads(self._last_good.read_bytes())[source])
        except (OSError, ValueError, KeyError):
            return None

    def _announce(self) -> None:
        for changed in self._subscribers:
            changed()

    def _read_stamps(self) -> tuple[Stamp, Stamp]:
        return _stamp(self._home.settings_file), _stamp(self._home.state / FILE_NAME)


def _read_file(home: Home) -> Document:
    path = home.settings_file
    if home.named_settings is None and not path.exists():
        return Document(str(path), {})
    return read_document(path)


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_ino, status.st_mtime_ns


def _is_blank(stamp: Stamp) -> bool:
    return stamp is None or stamp[0] == 0
