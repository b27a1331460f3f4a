"""One GET, bounded in size and in time."""

import errno
import socket
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kairos_core.errors import UnavailableError
from kairos_core.text import printable
from kairos_core.units import format_duration


class NoAnswerError(UnavailableError):
    """Its text never holds the address, which may hold a secret."""


class OfflineError(NoAnswerError):
    """This machine has no network, which says nothing about the other one."""


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    # At most `limit` bytes.
    body: bytes
    next_page: str | None


def fetch(
    url: str,
    headers: Mapping[str, str],
    timeout: float,
    limit: int,
    ca_file: Path | None = None,
    follow: bool = True,
) -> Answer:
    import requests
    import urllib3

    class Session(requests.Session):
        def rebuild_auth(self: Any, request: Any, response: Any) -> None:
            """On a redirect to another server, requests would hold back `Authorization` alone."""
            if self.should_strip_auth(response.request.url, request.url):
                for name in (*headers, "Authorization"):
                    request.headers.pop(name, None)

    deadline = time.monotonic() + timeout
    body = bytearray()
    try:
        with (
            Session() as session,
            session.get(
                url,
                headers={"User-Agent": "kairos-monitor", **headers},
                # Without an `auth` of its own, requests would put ~/.netrc in the header's place.
                auth=(lambda request: request)
                if "authorization" in map(str.lower, headers)
                else None,
                timeout=timeout,
                verify=str(ca_file) if ca_file else True,
                allow_redirects=follow,
                stream=True,
            ) as response,
        ):
            while len(body) < limit and (chunk := response.raw.read1(2**16, decode_content=True)):
                body += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
    except (requests.RequestException, urllib3.exceptions.HTTPError, TimeoutError) as error:
        raise _explain(error, timeout) from None
    next_page = response.links.get("next", {}).get("url")
    return Answer(response.status_code, response.headers, bytes(body[:limit]), next_page)


def _explain(error: BaseException, timeout: float) -> NoAnswerError:
    for cause in reversed(list(_causes(error))):
        if isinstance(cause, TimeoutError):
            return NoAnswerError(f"no answer within {format_duration(timeout)}")
        if isinstance(cause, OSError) and cause.strerror:
            offline = socket.EAI_AGAIN if isinstance(cause, socket.gaierror) else errno.ENETUNREACH
            said = printable(getattr(cause, "verify_message", None) or cause.strerror)
            if cause.errno == offline:
                return OfflineError(f"this machine seems to be offline ({said})")
            return NoAnswerError(said)
    return NoAnswerError(f"no usable answer ({type(error).__name__})")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
