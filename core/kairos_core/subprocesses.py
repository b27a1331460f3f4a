"""Running another program, which may hang, flood its output or leave children behind."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from kairos_core.errors import KairosError
from kairos_core.excerpts import describe_ending
from kairos_core.text import printable
from kairos_core.units import format_duration

CHUNK_BYTES = 2**16
# How soon a cancellation is noticed, or an exit while a child still holds the pipes.
POLL_SECONDS = 0.2


class CannotStartError(KairosError):
    """The program or its working folder is missing, or may not be used."""


@dataclass(frozen=True)
class Finished:
    # Negative for a signal, as after a timeout.
    status: int
    stdout: bytes
    stderr: bytes
    seconds: float
    timed_out: bool = False
    cancelled: bool = False
    # Output past the limit was read and dropped.
    truncated: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def output(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def errors(self) -> str:
        return self.stderr.decode(errors="replace")

    @property
    def ending(self) -> str:
        """How it ended, to follow the command's name in a sentence."""
        if self.timed_out:
            return f"did not finish in {format_duration(self.seconds)}"
        return "was cancelled" if self.cancelled else describe_ending(self.status)


def run_command(
    command: str | Sequence[str],
    *,
    timeout: float,
    limit: int = 1_000_000,
    keep_end: bool = False,
    merge_errors: bool = False,
    stdin: bytes = b"",
    cwd: Path | str | None = None,
    env: Mapping[str, str] | None = None,
    cancel: threading.Event | None = None,
    leave_background: bool = False,
    on_start: Callable[[int], None] | None = None,
) -> Finished:
    """Runs a string with /bin/sh, or a list as it is, in a process group of its own.

    Each stream keeps `limit` bytes: the first, or with `keep_end` the last. The whole group is
    killed at the timeout or on `cancel`, and also after an ordinary exit unless `leave_background`.
    A string is the user's own command and may never end, so it also dies with this process.
    `on_start` is given the pid before the command is given its input.
    """
    began = time.monotonic()
    argv = ["/bin/sh", "-c", command] if isinstance(command, str) else command
    try:
        process = subprocess.Popen(
            argv,
            bufsize=0,
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_errors else subprocess.PIPE,
            cwd=cwd,
            env=env,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise CannotStartError(printable(f"cannot run {argv[0]}: {error}", 400)) from None
    pipes = _Pipes(process, stdin, limit, keep_end)
    timed_out = cancelled = False
    held = ExitStack()
    try:
        if isinstance(command, str):
            # On a machine with no room for one more process, the command goes on without.
            with suppress(OSError):
                held.enter_context(_tether(process.pid))
        if on_start:
            on_start(process.pid)
        while process.poll() is None and not (timed_out or cancelled):
            spent = time.monotonic() - began
            left = timeout - spent
            pipes.pump(max(0, min(left, POLL_SECONDS, 0.005 + spent / 4)))
            timed_out, cancelled = left <= 0, bool(cancel and cancel.is_set())
    finally:
        if process.returncode is None:
            end_command(process.pid)
        elif not leave_background:
            _kill_group(process.pid)
        held.close()
        pipes.drain()
    # A process stuck on a dead network mount does not die even now, and must not hold its caller.
    with suppress(subprocess.TimeoutExpired):
        process.wait(5)
    status = -signal.SIGKILL if process.returncode is None else process.returncode
    return Finished(
        status,
        bytes(pipes.stdout),
        bytes(pipes.stderr),
        time.monotonic() - began,
        timed_out and status != 0,
        cancelled and status != 0,
        pipes.truncated,
    )


def end_command(pid: int) -> None:
    """Kills a running command's group, and its descendants that have left the group.

    The caller must know that `pid` is still a command that `run_command` started.
    """
    import psutil

    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(pid).children(recursive=True)
    _kill_group(pid)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()


@contextmanager
def _tether(leader: int) -> Iterator[None]:
    """Has a shell kill the group when its input closes, as it does even at our kill -9."""
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read -r _; kill -s KILL -- -{leader}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            yield
        finally:
            shell.kill()


def _kill_group(leader: int) -> None:
    # macOS answers with EPERM for a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


class _Pipes:
    """Feeds and empties a process's pipes without ever blocking on one."""

    def __init__(
        self, process: "subprocess.Popen[bytes]", stdin: bytes, limit: int, keep_end: bool
    ) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.truncated = False
        self._unsent = memoryview(stdin)
        self._limit = limit
        self._keep_end = keep_end
        self._nap = 0.0001
        self._selector = selectors.PollSelector()
        self._open: dict[int, IO[bytes]] = {}
        for pipe, event, kept in (
            (process.stdin, selectors.EVENT_WRITE, None),
            (process.stdout, selectors.EVENT_READ, self.stdout),
            (process.stderr, selectors.EVENT_READ, self.stderr),
        ):
            if pipe:
                self._open[self._selector.register(pipe, event, kept).fd] = pipe
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)

    def pump(self, timeout: float) -> bool:
        """Waits for one round of traffic, and says whether there was any."""
        if not self._open:
            # The exit nearly always follows the closing of the pipes at once.
            time.sleep(min(timeout, self._nap))
            self._nap = min(2 * self._nap, POLL_SECONDS)
            return False
        ready = self._selector.select(timeout)
        for key, _ in ready:
            if not (self._feed(key.fd) if key.data is None else self._read(key.fd, key.data)):
                self._selector.unregister(key.fd)
                self._open.pop(key.fd).close()
        return bool(ready)

    def drain(self) -> None:
        # Bounded by the most that a pipe can hold: a child left running may write for ever.
        for _ in range(2**20 // CHUNK_BYTES + 1):
            if not self._open or not self.pump(0):
                break
        for pipe in self._open.values():
            pipe.close()

    def _feed(self, descriptor: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:CHUNK_BYTES]) :]
        except BlockingIOError:
            return True
        except BrokenPipeError:
            return False
        return bool(self._unsent)

    def _read(self, descriptor: int, kept: bytearray) -> bool:
        chunk = os.read(descriptor, CHUNK_BYTES)
        kept += chunk
        if (excess := len(kept) - self._limit) > 0:
            self.truncated = True
            del kept[slice(excess) if self._keep_end else slice(self._limit, None)]
        return bool(chunk)
