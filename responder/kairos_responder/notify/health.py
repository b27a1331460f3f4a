"""Whether the channels work: for the start, for `kairos doctor`, and for `notify --test`."""

import logging
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from kairos_core.alerts import Severity
from kairos_core.features import Check, Status
from kairos_core.home import Home
from kairos_core.settings.channels import Channel, channels_in_force
from kairos_core.settings.model import Settings
from kairos_core.text import printable
from kairos_responder.notify.channels import transport_for
from kairos_responder.notify.channels.transport import SendError
from kairos_responder.notify.messages import Message
from kairos_responder.notify.sending import send
from kairos_responder.notify.telling import find_channel

log = logging.getLogger(__name__)

AREA = "Notifications"
ADD_ONE = "add one under `channels` in kairos.yaml, and try it with `kairos notify --test`"


@dataclass(frozen=True)
class Trial:
    channel: str
    service: str
    ok: bool
    error: str | None = None


def channel_checks(settings: Settings, failures: Mapping[str, SendError | None]) -> Iterator[Check]:
    """`failures` are those of each channel's last send. Needs no running daemon."""
    if not settings.notifications.enabled:
        yield Check(AREA, "channels", Status.OK, "off: this host tells no one")
        return
    # A server with no desktop and no settings yet is not broken, only unfinished.
    bad = Status.PROBLEM if settings.channels else Status.WARNING
    heard = False
    for name, channel in channels_in_force(settings.channels).items():
        if error := failures.get(name) or _probe(channel):
            if settings.channels:
                yield Check(AREA, name, bad, str(error), "mend it, then `kairos notify --test`")
            cause = f"{name}: {error}"
        else:
            heard |= Severity.CRITICAL in channel.severities
            takes = ", ".join(channel.severities) or "nothing"
            yield Check(AREA, name, Status.OK, f"{channel.service}; takes {takes}")
            cause = "none takes critical alerts"
    if not heard:
        yield Check(AREA, "channels", bad, f"no working channel ({cause})", ADD_ONE)


def warn_of_dead_channels(settings: Settings) -> None:
    for check in channel_checks(settings, {}):
        if check.status is not Status.OK:
            subject = "" if check.subject == "channels" else f"the channel {check.subject}: "
            log.warning("%s%s; %s", subject, check.finding, check.mend)


def try_channels(home: Home, settings: Settings, only: str | None = None) -> list[Trial]:
    """Sends a test message on each at once, whatever the hour and the mutes."""
    channels = channels_in_force(settings.channels)
    chosen = channels if only is None else {only: find_channel(channels, only)}

    def attempt(name: str, channel: Channel) -> Trial:
        body = printable(f"Kairos on {settings.host} can reach you through {name}.")
        try:
            send(home, settings, name, channel, Message("Kairos test", body, Severity.HIGH))
        except SendError as error:
            return Trial(name, channel.service, False, str(error))
        return Trial(name, channel.service, True)

    with ThreadPoolExecutor(len(chosen)) as threads:
        return list(threads.map(attempt, chosen, chosen.values()))


def _probe(channel: Channel) -> SendError | None:
    try:
        transport_for(channel).probe()
    except SendError as error:
        return error
    return None
