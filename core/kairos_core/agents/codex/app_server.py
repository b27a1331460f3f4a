"""Codex's app-server protocol: to the shared daemon, or to a short-lived server of our own."""

import json
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from kairos_core.agents.folders import codex_folder
from kairos_core.agents.programs import tool_environment
from kairos_core.agents.transcript import dig
from kairos_core.sessions import Session

TIMEOUT = 5
LONGEST_MESSAGE = 16_000_000


class RejectedError(Exception):
    """The server answered with an error, so it did nothing."""


class AppServer:
    def __init__(self, send: Callable[[str], object], receive: Callable[[], str | bytes]) -> None:
        self._send = send
        self._receive = receive
        self._ids = count(1)
        client = {"name": "kairos", "version": "1"}
        self.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        send(json.dumps({"method": "initialized"}))

    def call(self, method: str, **params: Any) -> Any:
        number = next(self._ids)
        self._send(json.dumps({"id": number, "method": method, "params": params}))
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            message = json.loads(self._receive())
            # The server's own requests, such as approvals, are the user's to answer.
            if message.get("id") == number and "method" not in message:
                if "error" in message:
                    raise RejectedError(dig(message, "error", "message"))
                return message["result"]
        raise TimeoutError(f"no answer to {method}")


def daemon_socket(session: Session) -> Path:
    # The link's own path can be too long for a socket address.
    link = codex_folder(session.environment) / "app-server-control" / "app-server-control.sock"
    return link.resolve()


@contextmanager
def shared_server(session: Session) -> Iterator[AppServer]:
    from websockets.sync.client import unix_connect

    with unix_connect(
        str(daemon_socket(session)),
        open_timeout=TIMEOUT,
        close_timeout=1,
        compression=None,
        max_size=LONGEST_MESSAGE,
    ) as connection:
        yield AppServer(connection.send, lambda: connection.recv(TIMEOUT))


@contextmanager
def own_server(session: Session) -> Iterator[AppServer]:
    """It loads no thread and starts no daemon, but can edit the queue that they all share."""
    with subprocess.Popen(
        [session.executable, "app-server"],
        env=tool_environment(session),
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
    ) as server:
        assert server.stdout
        limit = threading.Timer(2 * TIMEOUT, server.kill)
        limit.start()
        try:
            yield AppServer(
                lambda line: print(line, file=server.stdin, flush=True), server.stdout.readline
            )
        finally:
            limit.cancel()
            server.kill()
