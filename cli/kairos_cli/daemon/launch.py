"""What the master does before gunicorn takes over, so that each failure is one clear line."""

import errno
import os
import pickle
import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar, cast

from kairos_core.addresses import Address
from kairos_core.errors import BadInputError, KairosError
from kairos_core.home import Home
from kairos_core.running import Running, announce, claim
from kairos_core.tokens import Tokens

T = TypeVar("T")


@dataclass(frozen=True)
class Launch:
    home: Home
    parts: Sequence[str]
    observe: bool
    running: Running
    tokens: Tokens
    listener: int
    tls_key: Path | None


def prepare(home: Home, parts: Sequence[str], observe: bool) -> Launch:
    # The settings are read in a child, because the master would carry pydantic for ever.
    key, listen, certificate, tls_key = _in_a_child(lambda: _read_listening(home, parts))
    try:
        for part in parts:
            claim(home, part)
        address = Address.parse(listen)
        listener = _bind(address, key)
        running = Running(
            Address(address.host, listener.getsockname()[1]), os.getpid(), certificate
        )
        tokens = Tokens.ensure(home)
        for part in parts:
            announce(home, part, running)
    except OSError as error:
        raise KairosError(
            f"cannot use {error.filename}: {error.strerror}; set KAIROS_HOME to a writable folder"
        ) from None
    return Launch(home, parts, observe, running, tokens, listener.detach(), tls_key)


def _in_a_child(work: Callable[[], T]) -> T:
    """By hand, since `multiprocessing` would cost the master 2 MB for ever."""
    reading, writing = os.pipe()
    outcome: T | BaseException
    if (child := os.fork()) == 0:
        try:
            outcome = work()
        except BaseException as error:
            outcome = error
        os.write(writing, pickle.dumps(outcome))
        os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        outcome = cast("T | BaseException", pickle.load(pipe))
    os.waitpid(child, 0)
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _read_listening(home: Home, parts: Sequence[str]) -> tuple[str, str, Path | None, Path | None]:
    import ssl

    from kairos_core.settings.store import load_settings

    settings = load_settings(home)
    if "responder" not in parts:
        return f"parts.{parts[0]}", getattr(settings.parts, parts[0]), None, None
    if (tls := settings.tls) is None:
        return "listen", settings.listen, None, None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(tls.certificate, tls.key, "")
    except OSError as error:
        raise BadInputError(
            f"{home.settings_file}: tls: cannot load {tls.certificate} with {tls.key} ({error});"
            " name a PEM certificate and its key, with no passphrase"
        ) from None
    return "listen", settings.listen, tls.certificate, tls.key


def _bind(address: Address, key: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server((address.host, address.port), family=family, backlog=1024)
    except OSError as error:
        cause = "the port is taken" if error.errno == errno.EADDRINUSE else error.strerror
        raise KairosError(
            f"cannot listen on {address}: {cause}; set `{key}` in kairos.yaml to another address"
        ) from None
