"""The commands of steps and tasks, on record for as long as they run."""

import os
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from kairos_core.database import Database
from kairos_core.errors import KairosError
from kairos_core.signals import is_running, standing
from kairos_core.subprocesses import Finished, end_command, run_command
from kairos_responder.workflows.strays import end_strays, mark

# Holds a command back until its pid is saved. If Kairos dies first, the command never starts.
_GATE = ("/bin/sh", "-c", 'read -r _ && exec "$@"', "kairos")


@dataclass(frozen=True)
class Launcher:
    database: Database
    # A run's id, or `triage`.
    owner: str
    stopping: threading.Event
    # Raises, around the saving of a pid, if the command is no longer wanted.
    guard: Callable[[], AbstractContextManager[object]] = nullcontext

    def run(
        self,
        argv: Sequence[str],
        *,
        folder: Path | None,
        timeout: float,
        limit: float,
        stdin: str = "",
        variables: Mapping[str, str] = {},
    ) -> Finished:
        if folder and not folder.is_dir():
            raise KairosError(f"its folder, {folder}, does not exist")
        started: list[tuple[int, int]] = []

        def record(pid: int) -> None:
            start = found.start if (found := standing(pid)) else 0
            mark(pid, start)
            with self.guard(), self.database.transaction() as connection:
                connection.execute(
                    "INSERT INTO run_processes VALUES (?, ?, ?, ?)",
                    (self.owner, pid, start, time.time()),
                )
            started.append((pid, start))

        finished = run_command(
            [*_GATE, *argv],
            timeout=timeout,
            limit=int(limit),
            keep_end=True,
            stdin=f"\n{stdin}".encode(errors="replace"),
            cwd=folder or Path.home(),
            env={**os.environ, **variables, "PATH": _path(), "KAIROS_WORKFLOW_RUN": self.owner},
            cancel=self.stopping,
            # A step that restarts a service means it to stay.
            leave_background=True,
            on_start=record,
        )
        ((pid, start),) = started
        if finished.timed_out or finished.cancelled:
            end_strays(pid, start)
        _forget(self.database, self.owner, pid)
        return finished


def end_processes(database: Database, owner: str) -> None:
    """Ends the commands that a run or triage has going, whichever process started them."""
    for pid, start, recorded_at in database.query(
        "SELECT pid, start, recorded_at FROM run_processes WHERE owner = ?", (owner,)
    ):
        import psutil

        # On Linux a start counts from boot, so one from before the last boot could match anew.
        if recorded_at >= psutil.boot_time() and is_running(pid, start):
            end_command(pid)
            end_strays(pid, start)
        _forget(database, owner, pid)


def _path() -> str:
    """With `kairos` on it, which a service manager's PATH may lack."""
    return os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])


def _forget(database: Database, owner: str, pid: int) -> None:
    with database.transaction() as connection:
        connection.execute("DELETE FROM run_processes WHERE owner = ? AND pid = ?", (owner, pid))
