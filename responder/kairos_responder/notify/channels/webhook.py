"""A plain webhook: each message as JSON."""

import os
from typing import Any

from kairos_core.units import HOUR
from kairos_responder.notify.channels.transport import BrokenChannelError, SendError, Transport
from kairos_responder.notify.messages import Message

_PASSING_STATUSES = (408, 425, 429)


class Webhook(Transport):
    max_bytes = 4000
    per_minute = 120
    local = True

    def send(self, message: Message, timeout: float) -> None:
        assert self._channel.webhook
        body = {
            "title": message.title,
            "body": message.body,
            "severity": message.severity,
            "alerts": message.alerts,
            "details": message.details,
            "silent": message.silent,
            "url": message.link,
        }
        call_url("POST", self._channel.webhook.get_secret_value(), timeout, body)


def call_url(method: str, url: str, timeout: float, body: Any = None) -> None:
    """Errors are worded here, because the library's own quote the URL, which is a secret."""
    import requests

    try:
        with requests.request(
            method, url, json=body, timeout=timeout, allow_redirects=False, stream=True
        ) as response:
            status, wait = response.status_code, response.headers.get("Retry-After", "")
    except requests.exceptions.SSLError:
        raise SendError("no secure connection; check its certificate") from None
    except requests.Timeout:
        raise SendError("it did not answer in time") from None
    except (OSError, ValueError) as error:
        raise SendError(f"cannot reach it ({_root_cause(error)})") from None
    if status >= 500 or status in _PASSING_STATUSES:
        raise SendError(f"it answered with HTTP status {status}", min(_seconds(wait), HOUR))
    if status >= 300:
        raise BrokenChannelError(f"it answered with HTTP status {status}; check its address")


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(retry_after)
    except (InvalidHeader, ValueError, OverflowError):
        return 0


def _root_cause(error: BaseException) -> str:
    while error.__context__:
        error = error.__context__
    number = getattr(error, "errno", None)
    if number is None:
        return type(error).__name__
    return os.strerror(number).lower() if number > 0 else "its name does not resolve"
