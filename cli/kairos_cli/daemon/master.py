"""The master: it holds the locks and the socket, and keeps one worker running.

gunicorn's own master would hold memory that the worker does not share, and gives up when it cannot
start a worker, which is when Kairos is needed. This one is a fresh interpreter that imports next to
nothing, so keep it that way.
"""

import os
import signal
import sys
import time
from contextlib import suppress

from kairos_cli.daemon import HANDOVER

HEARTBEAT = signal.SIGUSR1
# Two of these in a row with no heartbeat, and the worker is hung.
SILENT_SECONDS = 60
STOP_SECONDS = 10
RETRY_SECONDS = 3

_STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT)
_SIGNALS = (*_STOPS, signal.SIGHUP, signal.SIGALRM, HEARTBEAT)


def become_master(launch: bytes) -> None:
    """Runs this command again in the same process, which sheds all that it has imported."""
    reading, writing = os.pipe()
    os.write(writing, launch)
    os.set_inheritable(reading, True)
    os.environ[HANDOVER] = str(reading)
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


class Master:
    def __init__(self, handover: int) -> None:
        with open(handover, "rb") as pipe:
            self._launch = pipe.read()
        # Only the master keeps the writing end, so the worker reads its death as end of file.
        self._alive, self._own_end = os.pipe()
        self._worker = 0
        self._ever_served = self._serving = self._ending_worker = self._stopping = False
        self._silent = self._hung = False

    def run(self) -> int:
        """Returns the exit status: in the master, and in each worker too."""
        # Linux has named the process after the interpreter.
        with suppress(OSError), open("/proc/self/comm", "w") as name:
            name.write("kairos")
        for number in _SIGNALS:
            signal.signal(number, self._on_signal)
        # Whoever started it may have left this ignored, and no child could then be waited for.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        while not self._stopping:
            self._serving = self._ending_worker = self._silent = self._hung = False
            try:
                is_worker = self._fork()
            except OSError as error:
                _say(f"cannot start a worker ({error.strerror}); trying again")
            else:
                if is_worker:
                    return self._work()
                status = self._wait()
                if status > 0 and not self._ever_served:
                    # It has said why, and the user is there to read it.
                    return status
                if status and not self._stopping:
                    fate = "hung" if self._hung else f"ended with status {status}"
                    _say(f"the worker {fate}; starting another")
            if not (self._serving or self._stopping):
                time.sleep(RETRY_SECONDS)
        return 0

    def _fork(self) -> bool:
        # Until each side is ready for them.
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        try:
            self._worker = os.fork()
            if not self._worker:
                for number in _SIGNALS:
                    signal.signal(number, signal.SIG_DFL)
            return not self._worker
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)

    def _work(self) -> int:
        os.close(self._own_end)
        try:
            from kairos_cli.daemon.worker import work
        except (OSError, ImportError, MemoryError) as error:
            _say(f"cannot load the worker ({str(error) or 'out of memory'})")
            return 1
        return work(self._launch, self._alive, first=not self._ever_served)

    def _wait(self) -> int:
        if self._stopping:
            self._end_worker()
        elif not self._ending_worker:
            signal.alarm(SILENT_SECONDS)
        # As the first process of a container, it is handed every orphan.
        while (ended := os.wait())[0] != self._worker:
            pass
        self._worker = 0
        signal.alarm(0)
        return os.waitstatus_to_exitcode(ended[1])

    def _on_signal(self, number: int, frame: object) -> None:
        if number == HEARTBEAT:
            self._ever_served = self._serving = True
            self._silent = False
            if not self._ending_worker:
                signal.alarm(SILENT_SECONDS)
        elif number == signal.SIGALRM:
            if self._silent or self._ending_worker:
                self._hung = True
                self._signal_worker(signal.SIGKILL)
            else:
                # The timer runs on through Ctrl-Z or a paused container, and the worker does not.
                self._silent = True
                signal.alarm(SILENT_SECONDS)
        else:
            self._stopping |= number in _STOPS
            self._end_worker()

    def _end_worker(self) -> None:
        if not self._ending_worker:
            self._ending_worker = True
            signal.alarm(STOP_SECONDS)
        self._signal_worker(signal.SIGTERM)

    def _signal_worker(self, number: int) -> None:
        if self._worker:
            with suppress(ProcessLookupError):
                os.kill(self._worker, number)


def _say(text: str) -> None:
    # The terminal may be gone.
    with suppress(OSError):
        os.write(2, f"kairos: {text}\n".encode())
