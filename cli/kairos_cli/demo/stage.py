"""The demo's scratch home, and the processes that run in it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from kairos_cli.demo.stand_in import MOST_BYTES
from kairos_core.client import Client
from kairos_core.errors import KairosError
from kairos_core.home import Home
from kairos_core.units import format_size

NAME = "stand-in"
STOP_SECONDS = 15

# Ordinary settings, which turn minutes into seconds and gigabytes into megabytes.
HURRIED: dict[str, Any] = {
    "sample_interval": "0.5s",
    "notifications": {"enabled": False},
    # Whatever else goes on with this machine's disks is no part of the story.
    "machine": {"blame": {"most": 0}},
    "history": {"step": "0.5s"},
    "unusual_use": {
        "windows": {"short": "5s"},
        "usuals": {"recent": "6s"},
        "floors": {"disk": {"short": "50MB"}},
        "recovery": {"after": "4s"},
    },
}


class Stage:
    def __init__(self, root: Path, cleanup: ExitStack) -> None:
        self.project = root / NAME
        self._home = Home(root / "kairos", root / "kairos")
        self._log = root / "output.log"
        self._cleanup = cleanup
        self._started: list[subprocess.Popen[bytes]] = []
        self.client = Client(self._home)
        self.project.mkdir()
        self._home.create()
        own = {"listen": "127.0.0.1:0", "sessions": {"only_under": [str(self.project)]}}
        self._home.settings_file.write_text(json.dumps(HURRIED | own))

    def start_kairos(self) -> None:
        self._start("up")

    def start_stand_in(self) -> None:
        self._start("run", "--name", NAME, "--", sys.executable, "-m", "kairos_cli.demo.stand_in")

    def check_running(self) -> None:
        if any(process.poll() is not None for process in self._started):
            raise KairosError(f"the demo stopped early:\n{self._log.read_text(errors='replace')}")

    def _start(self, *arguments: str) -> None:
        # Without the marks of a session that the demo itself may be running in.
        kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        scratch = {"HOME": str(self._home.state), "KAIROS_HOME": str(self._home.state)}
        with self._log.open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "kairos_cli", *arguments],
                cwd=self.project,
                env=kept | scratch,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )
        self._started.append(process)
        self._cleanup.callback(_stop, process)


@contextmanager
def set_stage() -> Iterator[Stage]:
    # Not in /tmp, which is often tmpfs: writes there are charged to no process.
    parent = "/var/tmp" if os.access("/var/tmp", os.W_OK) else Path.home()
    if shutil.disk_usage(parent).free < 2 * MOST_BYTES:
        raise KairosError(f"the demo needs {format_size(2 * MOST_BYTES)} free in {parent}")
    with ExitStack() as cleanup:
        root = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kairos-demo-", dir=parent))
        yield Stage(Path(root).resolve(), cleanup)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.communicate(timeout=STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
