"""What every kind of channel does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from kairos_core.errors import KairosError
from kairos_core.settings.channels import Channel
from kairos_core.subprocesses import CannotStartError, run_command
from kairos_core.text import printable
from kairos_responder.notify.messages import Message


class SendError(KairosError):
    """The message did not go, but may soon. The text never holds a secret."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class BrokenChannelError(SendError):
    """No message will go until someone mends the channel, so it is retried slowly."""


class PartlySentError(SendError):
    """Some recipients have the message, and each retry would give it to them again."""


class Transport(ABC):
    # Of a message's body, in UTF-8.
    max_bytes: int
    # ntfy's sustained rate, which is the lowest of the common services'.
    per_minute = 12
    # Whether it is read on this machine, where a link to loopback works.
    local = False

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    @abstractmethod
    def send(self, message: Message, timeout: float) -> None:
        """Returns once the other side has the message, else raises `SendError`."""

    def probe(self) -> None:  # noqa: B027
        """Raises `SendError` for a fault that shows without sending anything."""


def run_sender(command: Sequence[str], timeout: float, stdin: bytes = b"") -> str:
    """Runs a program that delivers, and returns its output."""
    try:
        finished = run_command(command, timeout=timeout, limit=10_000, stdin=stdin)
    except CannotStartError as error:
        raise BrokenChannelError(str(error)) from None
    if not finished.ok:
        name = command[0].rpartition("/")[2]
        raise SendError(f"{name} {finished.ending}: {printable(finished.errors)}".rstrip(": "))
    return finished.output
