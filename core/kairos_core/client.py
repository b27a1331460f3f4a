"""Calling a running part, with `http.client`: importing `requests` doubles a command's time."""

import http.client
import json
import re
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from kairos_core.addresses import Address
from kairos_core.errors import (
    BadInputError,
    KairosError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)
from kairos_core.home import Home
from kairos_core.running import find_running

_ERRORS = {e.http_status: e for e in (BadInputError, NotFoundError, RefusedError, UnavailableError)}


class Client:
    """Finds its part anew for each call, so that parts may start, stop and move in any order."""

    def __init__(self, home: Home, part: str = "responder", timeout: float = 30) -> None:
        self._home = home
        self._part = part
        self._timeout = timeout

    def get(self, path: str, **query: Any) -> Any:
        return json.loads(self.request("GET", _with_query(path, query))[0])

    def get_all(self, path: str, **query: Any) -> list[Any]:
        """Every page of a list."""
        items = []
        link: str | None = _with_query(path, {"limit": 1000} | query)
        while link:
            body, headers = self.request("GET", link)
            items += json.loads(body)
            following = re.search(r'<([^>]*)>; rel="next"', headers.get("Link", ""))
            link = following[1] if following else None
        return items

    def send(self, method: str, path: str, body: Any = None) -> Any:
        payload = json.dumps({} if body is None else body).encode()
        answer, _ = self.request(method, path, payload, {"Content-Type": "application/json"})
        return json.loads(answer) if answer else None

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] = {}
    ) -> tuple[bytes, http.client.HTTPMessage]:
        running = find_running(self._home, self._part)
        if running is None:
            who = "Kairos" if self._part == "responder" else f"Kairos's {self._part}"
            raise UnavailableError(f"{who} is not running; start it with `kairos up`")
        connection = self._connect(running.address.local, running.certificate)
        try:
            token = (self._home.state / "token").read_text().strip()
            connection.request(method, path, body, {"Authorization": f"Bearer {token}", **headers})
            response = connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise UnavailableError(
                f"Kairos does not answer at {running.address} ({error}); see `kairos doctor`"
            ) from None
        finally:
            connection.close()
        if response.status >= 400:
            raise _ERRORS.get(response.status, KairosError)(_message(answer, response.status))
        return answer, response.headers

    def _connect(self, address: Address, certificate: Path | None) -> http.client.HTTPConnection:
        if certificate is None:
            return http.client.HTTPConnection(address.host, address.port, self._timeout)
        # Trust exactly the certificate that the part serves, which is not issued for loopback.
        context = ssl.create_default_context(cafile=certificate)
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        return http.client.HTTPSConnection(
            address.host, address.port, timeout=self._timeout, context=context
        )


def _with_query(path: str, query: Mapping[str, Any]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def _message(answer: bytes, status: int) -> str:
    try:
        return str(json.loads(answer)["error"])
    except (ValueError, KeyError, TypeError):
        return f"Kairos answered with HTTP status {status}; see its log"
