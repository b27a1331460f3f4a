"""Network bytes from single samples of nettop: left running, it is known to spin a core."""

import re
import time
from collections.abc import Collection, Iterable, Mapping, Sequence

from kairos_core.errors import KairosError
from kairos_core.subprocesses import run_command
from kairos_core.units import MB, MINUTE
from kairos_exporter.system.interface import Connection

# No name lookups, raw numbers, one CSV sample, and no loopback.
COMMAND = ("/usr/bin/nettop", "-n", "-x", "-L", "1", "-t", "external", "-J", "bytes_in,bytes_out")
PATIENCE_SECONDS = 2
# After a failure, so that one that hangs does not hold up every sample.
REST_SECONDS = MINUTE
_CONNECTION = re.compile(r"(tcp|udp|quic)[46] \S*<->\S*")
_COUNT = re.compile(r"[0-9]{1,20}")
_PROCESS = re.compile(r".*\.([0-9]{1,9})")


class Nettop:
    def __init__(self, command: Sequence[str] = COMMAND) -> None:
        self._command = command
        self._failure = ""
        self._retry_at = 0.0

    def connections(self) -> Sequence[Connection]:
        if time.monotonic() >= self._retry_at:
            try:
                finished = run_command(self._command, timeout=PATIENCE_SECONDS, limit=8 * MB)
                if finished.ok:
                    return parse_nettop(finished.output)
                self._failure = f"nettop {finished.ending}"
            except KairosError as error:
                self._failure = str(error)
            self._retry_at = time.monotonic() + REST_SECONDS
        raise OSError(self._failure)

    def holders(self, handles: Collection[int], pids: Iterable[int]) -> Mapping[int, int]:
        return {pid: pid for pid in pids if pid in handles}

    def close(self) -> None:
        pass


def parse_nettop(text: str) -> list[Connection]:
    """Each connection, not each process, whose totals fall as its sockets close."""
    found: dict[tuple[int, str], Connection] = {}
    header: list[str] = []
    pid = 0
    for line in text.split("\n"):
        cells = line.split(",")
        if {"bytes_in", "bytes_out", ""} <= set(cells):
            header = cells
            continue
        # The name's column has no heading. Names are unquoted and may hold commas.
        spare = len(cells) - len(header)
        if not header or spare < 0:
            continue
        at = header.index("")
        cells[at : at + spare + 1] = [",".join(cells[at : at + spare + 1])]
        name, sent, received = (cells[header.index(h)] for h in ("", "bytes_out", "bytes_in"))
        if not _CONNECTION.fullmatch(name):
            pid = int(process[1]) if (process := _PROCESS.fullmatch(name)) else 0
        elif _COUNT.fullmatch(sent) and _COUNT.fullmatch(received):
            is_open = name.startswith("tcp") and "*" not in name
            found[pid, name] = Connection((pid, name), int(sent), int(received), is_open, pid)
    if text.strip() and not header:
        raise KairosError("nettop's output has no bytes_in and bytes_out columns")
    return list(found.values())
