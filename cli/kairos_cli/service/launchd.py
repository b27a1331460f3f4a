"""macOS: a launchd user agent."""

import os
import plistlib
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from kairos_cli.service.manager import control

LABEL = "kairos.monitor"
STOP_SECONDS = 35


class Launchd:
    advice = "macOS lists it under Login Items, where it must stay allowed."

    @property
    def path(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        shipped = plistlib.loads(Path(__file__).with_name(self.path.name).read_bytes())
        own = {"ProgramArguments": list(command), "EnvironmentVariables": dict(environment)}
        return plistlib.dumps(shipped | own)

    def start(self) -> None:
        self.stop()
        control("launchctl", "enable", f"{_domain()}/{LABEL}")
        control("launchctl", "bootstrap", _domain(), str(self.path))

    def stop(self) -> None:
        if not _is_loaded():
            return
        # It may return before the agent has gone, and bootstrapping fails until then.
        control("launchctl", "bootout", f"{_domain()}/{LABEL}", must_work=False)
        deadline = time.monotonic() + STOP_SECONDS
        while _is_loaded() and time.monotonic() < deadline:
            time.sleep(0.2)


def _is_loaded() -> bool:
    return control("launchctl", "print", f"{_domain()}/{LABEL}", must_work=False)


def _domain() -> str:
    return f"gui/{os.getuid()}"
