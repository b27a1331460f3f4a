"""Linux: a systemd user unit."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from kairos_cli.service.manager import control

UNIT = "kairos.service"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "%": "%%"})


class Systemd:
    advice = "To keep it running while you are logged out, run `loginctl enable-linger`."

    @property
    def path(self) -> Path:
        config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        return Path(config, "systemd", "user", UNIT)

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        # The colon keeps systemd from reading a `$` in a path as a variable.
        start = "ExecStart=:" + " ".join(map(_quoted, command))
        variables = (f"Environment={_quoted(f'{k}={v}')}" for k, v in environment.items())
        lines = "\n".join([start, *variables])
        shipped = Path(__file__).with_name(UNIT).read_text()
        return os.fsencode(re.sub(r"ExecStart=.*\nEnvironment=.*", lambda _: lines, shipped))

    def start(self) -> None:
        control("systemctl", "--user", "daemon-reload")
        control("systemctl", "--user", "enable", UNIT)
        control("systemctl", "--user", "restart", UNIT)

    def stop(self) -> None:
        control("systemctl", "--user", "disable", "--now", UNIT)


def _quoted(word: str) -> str:
    return f'"{word.translate(_ESCAPES)}"'
