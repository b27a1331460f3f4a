"""Loading the settings, and loading them again when their file changes."""

import logging
from collections.abc import Callable

from kairos_core.documents import Document, read_document
from kairos_core.errors import BadInputError
from kairos_core.home import Home
from kairos_core.settings.model import Settings

log = logging.getLogger(__name__)


def load_settings(home: Home) -> Settings:
    path = home.settings_file
    if home.named_settings is None and not path.exists():
        return Document(str(path), {}).validate(Settings)
    return read_document(path).validate(Settings)


class SettingsStore:
    """Call it for the settings in force."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stamp = self._read_stamp()
        self._settings = load_settings(home)
        self._subscribers: list[Callable[[], None]] = []
        # Why the file's latest edit was not taken, if it was not.
        self.error: str | None = None

    def __call__(self) -> Settings:
        return self._settings

    def subscribe(self, changed: Callable[[], None]) -> None:
        """`changed` is called when the settings, or the error, have changed."""
        self._subscribers.append(changed)

    def refresh(self) -> None:
        stamp = self._read_stamp()
        if stamp == self._stamp:
            return
        self._stamp = stamp
        try:
            self._settings, self.error = load_settings(self._home), None
            log.info("settings reloaded")
        except BadInputError as error:
            self.error = str(error)
            log.warning("keeping the last good settings: %s", error)
        for changed in self._subscribers:
            changed()

    def _read_stamp(self) -> tuple[int, int, int] | None:
        try:
            status = self._home.settings_file.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
