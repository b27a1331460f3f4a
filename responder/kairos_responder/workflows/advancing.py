"""Only one thread, in one process, works on a workflow's run at a time."""

import os
import threading
from pathlib import Path

from kairos_core.home import Home
from kairos_core.locks import is_locked, take_lock
from kairos_responder.context import Context
from kairos_responder.notices import Teller
from kairos_responder.workflows.store import Due


def advance(context: Context, teller: Teller, due: Due, stopping: threading.Event) -> bool:
    """False if another has the lock, such as a command started while the daemon was stopped.

    The lock dies with its holder, so a step that is on record as running once the lock is
    taken was cut off.
    """
    # Someone who has no workflows does not pay for the steps' memory.
    from kairos_responder.workflows.execution import Execution

    if (lock := take_lock(_lock_file(context.home, due.workflow))) is None:
        return False
    try:
        Execution(context, teller, due.run, stopping).advance()
    finally:
        os.close(lock)
    return True


def is_cut_off(context: Context, run: int) -> bool:
    """Whether a step is on record as running, with nobody at work on it."""
    with context.database.transaction() as connection:
        found = connection.execute(
            "SELECT workflow FROM runs JOIN run_steps ON run = id"
            " WHERE id = ? AND run_steps.state = 'running'",
            (run,),
        ).fetchone()
        return found is not None and not is_locked(_lock_file(context.home, found["workflow"]))


def _lock_file(home: Home, workflow: str) -> Path:
    return home.folder("run") / f"{workflow}.workflow"
