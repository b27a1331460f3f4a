"""Session ids, which anyone can work out again: after a restart, or inside `kairos run`."""

from hashlib import blake2s

from kairos_exporter.system.interface import Processes


def session_id(*parts: object) -> str:
    return blake2s(repr(parts).encode(), digest_size=5).hexdigest()


def id_of_process(system: Processes, pid: int, start: int) -> str:
    """The id of the session that begins with this process."""
    return session_id(system.boot, pid, start)
