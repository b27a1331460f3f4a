"""The kinds of channel. A new kind is a file here, a line below, and its key in the settings."""

from collections.abc import Callable, Mapping

from kairos_core.settings.channels import Channel
from kairos_responder.notify.channels.apprise_url import AppriseUrl
from kairos_responder.notify.channels.desktop import desktop
from kairos_responder.notify.channels.imessage import IMessage
from kairos_responder.notify.channels.transport import Transport
from kairos_responder.notify.channels.webhook import Webhook

_KINDS: Mapping[str, Callable[[Channel], Transport]] = {
    "desktop": desktop,
    "imessage": IMessage,
    "webhook": Webhook,
    "url": AppriseUrl,
}


def transport_for(channel: Channel) -> Transport:
    return _KINDS[channel.kind](channel)
