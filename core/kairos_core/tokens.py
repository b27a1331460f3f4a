"""The two bearer tokens, made at first start."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from kairos_core.files import write_whole
from kairos_core.home import Home
from kairos_core.locks import folder_lock


@dataclass(frozen=True)
class Tokens:
    admin: str = field(repr=False)
    # Can only post alerts and pings and read metrics.
    ingest: str = field(repr=False)

    @classmethod
    def ensure(cls, home: Home) -> "Tokens":
        home.create()
        # Three parts may start at the same moment, and must agree.
        with folder_lock(home.state):
            return cls(_ensure(home.state / "token"), _ensure(home.state / "ingest-token"))


def _ensure(path: Path) -> str:
    with suppress(FileNotFoundError):
        if token := path.read_text().strip():
            return token
    token = secrets.token_urlsafe(32)
    # On a full disk Kairos must still watch and notify; only its own API is then out of reach.
    with suppress(OSError):
        write_whole(path, token + "\n")
    return token
