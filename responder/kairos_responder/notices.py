"""How a feature tells the human something that is not an alert."""

from dataclasses import dataclass
from typing import Protocol

from kairos_core.alerts import Severity
from kairos_core.settings.channels import Channels


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    severity: Severity
    # The same key is never told twice, so a caller may safely repeat itself after a crash.
    key: str
    # One channel by name, or every channel that takes the severity.
    channel: str | None = None
    # Another recipient on that channel, for iMessage.
    to: str | None = None
    # In place of the channels in force, to report a change on the channels as they were.
    channels: Channels | None = None
    # Whatever the quiet hours say.
    at_once: bool = False
    page: str = "/"


class Teller(Protocol):
    def tell(self, notice: Notice) -> None:
        """Stores it for delivery, inside the caller's transaction if any. Obeys quiet hours."""
