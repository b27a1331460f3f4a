"""The record of what Kairos has paused, which the brake and the commands share.

Each pause is a link in `paused/`, made before the signal. A short link needs no data block and no
flush, so it is made at once on a disk that is full or flooded.
"""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIGCONT, SIGSTOP

from kairos_core.errors import KairosError
from kairos_core.home import Home
from kairos_core.signals import Target, is_running, send, standing
from kairos_core.text import printable, quoted

RESUME_ALL = "kairos resume"


@dataclass(frozen=True)
class Pause:
    pid: int
    start: int
    command: str
    session: str
    name: str
    # "brake", or "user" for `kairos pause`.
    by: str
    at: float


def pause(home: Home, target: Target, by: str) -> bool:
    """False when the process has ended. Nothing is paused that could not be recorded."""
    try:
        link = home.folder("paused") / _link_name(target)
        link.unlink(missing_ok=True)
        link.symlink_to(f"{by} {printable(target.command, 40)}")
    except OSError as error:
        raise KairosError(
            f"cannot record the pause in {home.state}: {error.strerror}; nothing more was paused"
        ) from None
    sent = False
    try:
        sent = send(target.pid, target.start, SIGSTOP)
    finally:
        if not sent:
            link.unlink(missing_ok=True)
    return sent


def resume(home: Home, paused: Pause) -> bool:
    """False when the process has ended."""
    sent = send(paused.pid, paused.start, SIGCONT)
    (home.state / "paused" / _link_name(paused)).unlink(missing_ok=True)
    return sent


def still_paused(home: Home) -> list[Pause]:
    """What Kairos paused, and has neither ended nor been continued since. Oldest first."""
    return [
        each
        for each in _recorded(home)
        if (now := standing(each.pid)) and now.start == each.start and now.paused
    ]


def describe_pauses(pauses: Sequence[Pause]) -> str:
    """For a shutdown, an uninstall or `kairos doctor`; empty when there are none."""
    if not pauses:
        return ""
    listed = ", ".join(f"{quoted(each.command)} (pid {each.pid})" for each in pauses)
    pids = " ".join(str(each.pid) for each in pauses)
    return f"Still paused: {listed}. Continue with `{RESUME_ALL}`, or with `kill -CONT {pids}`."


def resume_command(session: str) -> str:
    return f"{RESUME_ALL} {shlex.quote(session)}"


def _link_name(process: Target | Pause) -> str:
    name = printable(process.name, 40).replace("/", "?")
    return f"{process.pid} {process.start} {process.session} {name}"


def _recorded(home: Home) -> list[Pause]:
    found = []
    for link in home.state.glob("paused/*"):
        # Another command may have just removed it, and a stray file is no record.
        with suppress(OSError, ValueError):
            found.append(_read(link))
    return sorted(found, key=lambda each: (each.at, each.pid))


def _read(link: Path) -> Pause:
    pid, start, session, name = link.name.split(" ", 3)
    by, command = os.readlink(link).split(" ", 1)
    return Pause(int(pid), int(start), command, session, name, by, link.lstat().st_mtime)


def forget_ended(home: Home) -> None:
    """Call it once for each batch of pauses, since it reads every record."""
    for each in _recorded(home):
        if not is_running(each.pid, each.start):
            with suppress(OSError):
                (home.state / "paused" / _link_name(each)).unlink()
