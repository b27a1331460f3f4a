"""One attempt to send one message."""

import logging
from dataclasses import replace

from kairos_core.home import Home
from kairos_core.running import find_running
from kairos_core.settings.channels import Channel
from kairos_core.settings.model import Settings
from kairos_responder.notify.channels import transport_for
from kairos_responder.notify.messages import Message

log = logging.getLogger(__name__)


def send(home: Home, settings: Settings, name: str, channel: Channel, message: Message) -> None:
    """Raises `SendError` if it did not go."""
    transport = transport_for(channel)
    running = find_running(home) if transport.local else None
    pages = settings.notifications.pages_url or (running.url if running else "")
    link = pages and pages.rstrip("/") + message.page
    transport.send(replace(message, link=link), settings.notifications.send_timeout)
    log.info("sent to %s (%s): %s", name, message.severity, message.title)
