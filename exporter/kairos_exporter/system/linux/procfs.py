"""Reading /proc. `os.read` takes a third of the time that a file object does."""

import os
from collections.abc import Iterator

CHUNK = 16384
# No more of a command line or an environment is read.
MAX_BYTES = 2**20


def read(path: str) -> bytes:
    """Empty when the file is gone or forbidden."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        content = os.read(descriptor, CHUNK)
        return content + os.read(descriptor, MAX_BYTES) if len(content) == CHUNK else content
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def link(path: str) -> str | None:
    try:
        return os.readlink(path)
    except OSError:
        return None


def names(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []


def number(content: bytes, label: bytes) -> int | None:
    """The number after a label that opens a line, as in meminfo."""
    at = (b"\n" + content).find(b"\n" + label)
    return None if at < 0 else int(content[at + len(label) : at + 80].split(None, 1)[0])


def descriptor_targets(process: str) -> Iterator[str]:
    """What each descriptor in a process's folder points to."""
    return filter(None, (link(f"{process}/fd/{name}") for name in names(f"{process}/fd")))
