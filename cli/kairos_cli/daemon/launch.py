"""What is done before the master takes over, so that each failure is one clear line."""

import errno
import os
import socket
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kairos_core.addresses import Address
from kairos_core.errors import BadInputError, KairosError
from kairos_core.home import Home
from kairos_core.running import Running, announce, claim
from kairos_core.settings.store import load_settings
from kairos_core.tokens import Tokens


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
    """The locks and the socket stay open for the master."""
    _fill_standard_streams()
    key, listen, certificate, tls_key = _read_listening(home, parts)
    try:
        for part in parts:
            os.set_inheritable(claim(home, part), True)
        address = Address.parse(listen)
        listener = _bind(address, key)
        listener.set_inheritable(True)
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


def _fill_standard_streams() -> None:
    """A lock or the socket would take a closed one's number, and be printed to."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _read_listening(home: Home, parts: Sequence[str]) -> tuple[str, str, Path | None, Path | None]:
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
