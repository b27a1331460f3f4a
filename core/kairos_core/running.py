"""Which parts are running, and where.

A running part holds `run/PART.lock`, and the link `run/PART.address` names its address. A link
needs no data block, so this works on a full disk; and since the lock dies with its holder, a token
is never sent to a stranger who took the port afterwards.
"""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from kairos_core.addresses import Address
from kairos_core.errors import KairosError
from kairos_core.home import Home
from kairos_core.locks import is_locked, take_lock

PARTS = ("exporter", "rules", "responder")
# A command that checks the lock holds it for an instant, and a killed daemon's worker for a moment.
LOCK_PATIENCE = 1.0


@dataclass(frozen=True)
class Running:
    address: Address
    pid: int
    certificate: Path | None = None

    @property
    def url(self) -> str:
        return f"{'https' if self.certificate else 'http'}://{self.address.local}"


def claim(home: Home, part: str) -> int:
    """Become the only `part` in this home, for as long as the returned descriptor is open."""
    folder = home.folder("run")
    deadline = time.monotonic() + LOCK_PATIENCE
    while (lock := take_lock(folder / f"{part}.lock")) is None:
        if time.monotonic() < deadline:
            time.sleep(0.02)
            continue
        other = find_running(home, part)
        where = f" at {other.url} (pid {other.pid})" if other else ""
        raise KairosError(f"Kairos is already running{where}; stop it before starting another")
    (folder / f"{part}.address").unlink(missing_ok=True)
    return lock


def announce(home: Home, part: str, running: Running) -> None:
    text = f"{running.address} {running.pid} {running.certificate or ''}"
    os.symlink(text, home.state / "run" / f"{part}.address")


def find_running(home: Home, part: str = "responder") -> Running | None:
    folder = home.state / "run"
    if not is_locked(folder / f"{part}.lock"):
        return None
    try:
        address, pid, certificate = os.readlink(folder / f"{part}.address").split(" ", 2)
    except FileNotFoundError:
        return None
    return Running(Address.parse(address), int(pid), Path(certificate) if certificate else None)
