"""Running a session's own copy of its tool, against that session's own files."""

import os

from kairos_core.agents.messenger import NotNowError
from kairos_core.sessions import Session
from kairos_core.subprocesses import CannotStartError, run_command
from kairos_core.text import printable

TIMEOUT = 10


def tool_environment(session: Session) -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), **session.environment}


def run_tool(session: Session, *arguments: str) -> str:
    try:
        finished = run_command(
            [session.executable, *arguments], timeout=TIMEOUT, env=tool_environment(session)
        )
    except CannotStartError as error:
        raise NotNowError(str(error)) from None
    if finished.timed_out:
        # Not a NotNowError: the message may have gone.
        raise TimeoutError(f"`{session.tool} {arguments[0]}` did not finish")
    if not finished.ok:
        complaint = printable(finished.errors or finished.output)
        raise NotNowError(f"`{session.tool} {arguments[0]}` failed: {complaint}")
    return finished.output
