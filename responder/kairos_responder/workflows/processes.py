"""The commands of steps and tasks, on record for as long as they run."""

import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import psutil

from kairos_core.database import Database
from kairos_core.errors import KairosError
from kairos_core.orphans import adopt_orphans
from kairos_core.signals import is_running, standing
from kairos_core.subprocesses import Finished, end_command, run_command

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
        started: list[int] = []

        def record(pid: int) -> None:
            found = standing(pid)
            with self.guard(), self.database.transaction() as connection:
                connection.execute(
                    "INSERT INTO run_processes VALUES (?, ?, ?, ?)",
                    (self.owner, pid, found.start if found else 0, time.time()),
                )
            started.append(pid)

        finished = run_command(
            [*_GATE, *argv],
            timeout=timeout,
            limit=int(limit),
            keep_end=True,
            stdin=f"\n{stdin}".encode(errors="replace"),
            cwd=folder or Path.home(),
            env={**os.environ, **variables, "KAIROS_WORKFLOW_RUN": self.owner},
            cancel=self.stopping,
            # A step that restarts a service means it to stay.
            leave_background=True,
            on_start=record,
            before_exec=adopt_orphans,
        )
        with self.database.transaction() as connection:
            connection.execute(
                "DELETE FROM run_processes WHERE owner = ? AND pid = ?", (self.owner, *started)
            )
        return finished


def end_processes(database: Database, owner: str) -> None:
    """Ends the commands that a run or triage has going, whichever process started them."""
    for row in database.query("SELECT * FROM run_processes WHERE owner = ?", (owner,)):
        # On Linux a start counts from boot, so one from before the last boot could match anew.
        if row["recorded_at"] >= psutil.boot_time() and is_running(row["pid"], row["start"]):
            end_command(row["pid"])
        with database.transaction() as connection:
            connection.execute(
                "DELETE FROM run_processes WHERE owner = ? AND pid = ?", (owner, row["pid"])
            )
