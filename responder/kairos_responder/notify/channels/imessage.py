"""iMessage, through the Messages app."""

import shutil

from kairos_responder.notify.channels.applescript import run_applescript
from kairos_responder.notify.channels.transport import BrokenChannelError, Transport
from kairos_responder.notify.messages import Message

_SCRIPT = (
    'tell application "Messages"',
    "set theAccount to 1st account whose service type = iMessage",
    "send (item 2 of argv) to participant (item 1 of argv) of theAccount",
    "end tell",
)


class IMessage(Transport):
    max_bytes = 2000

    def send(self, message: Message, timeout: float) -> None:
        self.probe()
        text = "\n".join(filter(None, (message.title, message.body, message.link)))
        run_applescript(_SCRIPT, (self._channel.imessage or "", text), timeout)

    def probe(self) -> None:
        if not shutil.which("osascript"):
            raise BrokenChannelError("iMessage needs macOS; osascript is not here")
