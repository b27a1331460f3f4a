"""The folder in which asks wait for a tool's hook or plugin to fetch them.

`ADDRESS.CODE.ask` holds an ask as one line of JSON; whoever removes it delivers it. It is ignored
after five minutes without renewal, so that a stopped Kairos leaves no stale ask behind.
`ADDRESS.state` is written by the hook: `busy` or a key of `WAITS`, then the conversation's id.
"""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

from kairos_core.agents.messenger import AT_A_PROMPT, NotNowError, Stage, Trail
from kairos_core.agents.transcript import Reading
from kairos_core.files import write_whole
from kairos_core.home import Home

HOOK_SCRIPT = "kairos-hook.sh"
WAITS = {
    "idle": "it is idle, and its tool takes a message only with your next prompt",
    "prompt": AT_A_PROMPT,
    # No hook runs when a prompt is answered, or when a turn is interrupted.
    "asked": f"{AT_A_PROMPT}, or running the step that you approved",
}
AT_WORK = "it is in the middle of a step or was interrupted, and reads messages when it goes on"
# A start time, taken from the kernel's ticks, can be a little later than a file's.
CLOCK_SLACK = 2


@dataclass(frozen=True)
class Presence:
    """The last word from a session's hook."""

    state: str
    conversation: str


class Mailbox:
    def __init__(self, home: Home) -> None:
        self.folder = home.state / "mailbox"
        self.hook_script = self.folder / HOOK_SCRIPT

    def addresses(self, tool: str) -> list[str]:
        return [path.stem for path in self.folder.glob(f"{tool}-*.state")]

    def presence(self, address: str, since: float = 0) -> Presence | None:
        """None when no hook has run there since that moment, as when a pid is used again."""
        path = self.folder / f"{address}.state"
        try:
            if path.stat().st_mtime < since - CLOCK_SLACK:
                return None
            state, _, conversation = path.read_text().strip().partition(" ")
        except FileNotFoundError:
            return None
        # An empty file is being written this instant, by a hook of a session at work.
        return Presence(state or "busy", conversation)

    def post(self, address: str, code: str, text: str, trail: Trail) -> Trail:
        try:
            write_whole(self._letter(address, code), json.dumps(text) + "\n")
        except OSError as error:
            raise NotNowError(f"the ask cannot be left for its hook: {error.strerror}") from None
        return {**trail, "in_mailbox": True}

    def track(self, address: str, code: str, reading: Reading, trail: Trail) -> Trail:
        """Renew the letter and note why it waits, or that it has been fetched."""
        if reading.stage == Stage.ANSWERED:
            self.withdraw(address, code)
        try:
            os.utime(self._letter(address, code))
        except FileNotFoundError:
            if not trail.get("in_mailbox"):
                return trail
            # From here on, only the tool's records can tell.
            reading.unread(Stage.ABSENT, "")
            return {**trail, "in_mailbox": False, "sent_at": time.time()}
        presence = self.presence(address)
        reading.unread(Stage.WAITING, WAITS.get(presence.state if presence else "", AT_WORK))
        return {**trail, "in_mailbox": True}

    def withdraw(self, address: str, code: str) -> None:
        self._letter(address, code).unlink(missing_ok=True)

    def _letter(self, address: str, code: str) -> Path:
        return self.folder / f"{address}.{code}.ask"
