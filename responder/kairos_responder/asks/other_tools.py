"""The routes for a tool that has none of its own: `kairos inbox`, or a command in the settings."""

import os

from kairos_core.agents.messenger import NotNowError, Progress, Reach, Stage, Trail, find_reply
from kairos_core.sessions import Session
from kairos_core.subprocesses import CannotStartError, run_command

DELIVERY_SECONDS = 10
OUTPUT_BYTES = 64_000


class InboxMessenger:
    """The stored ask is the message; `kairos inbox` and `kairos reply` move it on."""

    def reach(self, session: Session) -> Reach:
        return Reach(True, "it reads its asks with `kairos inbox`")

    def prepare(self, session: Session, code: str) -> Trail:
        return {}

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        return trail

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        return Progress(Stage.WAITING, reason="it waits for the session's next `kairos inbox`")

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        """A withdrawn ask is simply no longer listed."""


class CommandMessenger(InboxMessenger):
    """Exit status 0 says that the agent has the message. The command may print the reply."""

    def __init__(self, command: str) -> None:
        self._command = command

    def reach(self, session: Session) -> Reach:
        return Reach(True, "through the delivery command in the settings")

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        variables = {
            "KAIROS_ASK_CODE": code,
            "KAIROS_ASK_SESSION": session.id,
            "KAIROS_ASK_NAME": session.name,
            "KAIROS_ASK_PID": str(session.pid),
            "KAIROS_ASK_FOLDER": session.folder,
        }
        try:
            finished = run_command(
                self._command,
                timeout=DELIVERY_SECONDS,
                limit=OUTPUT_BYTES,
                stdin=f"{text}\n".encode(),
                env=os.environ | variables,
                leave_background=True,
            )
        except CannotStartError as error:
            raise NotNowError(f"the delivery command did not start: {error}") from None
        # It may have delivered before it hung, and trying again could ask twice.
        if finished.timed_out:
            return trail
        if not finished.ok:
            raise NotNowError(f"the delivery command {finished.ending}")
        return {"delivered": True, "reply": find_reply(finished.output, code)}

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        if reply := trail.get("reply"):
            return Progress(Stage.ANSWERED, trail, reply=reply)
        if trail.get("delivered"):
            return Progress(Stage.SEEN, trail)
        return Progress(Stage.WAITING, trail, "the delivery command did not finish")
