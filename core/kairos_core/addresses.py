"""A host and a port."""

import re
from dataclasses import dataclass
from ipaddress import ip_address

_ADDRESS = re.compile(r"(?:(?:\[([0-9a-f:.]+)\]|([a-z0-9.-]*)):)?(\d{1,5})")


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        """A port alone means loopback."""
        match = _ADDRESS.fullmatch(text.strip().lower().removeprefix("http://").rstrip("/"))
        if not match or int(match[3]) > 65535:
            raise ValueError(f"{text!r} is not an address; write it like 127.0.0.1:24767")
        return cls(match[1] or match[2] or "127.0.0.1", int(match[3]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def local(self) -> "Address":
        """Where a client on this machine connects."""
        return Address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host), self.port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
