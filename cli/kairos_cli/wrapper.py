"""Standing between a caller and its command unseen: terminal, signals and status pass through."""

import os
import resource
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from kairos_core.orphans import prctl
from kairos_core.text import printable
from kairos_exporter.system import IS_MACOS

PR_SET_PDEATHSIG = 1
# `si_code` of a signal that the terminal sent, to the command as well as to this process.
SI_KERNEL = 0x80
NOT_FOUND, NOT_RUNNABLE = 127, 126
_JOB_CONTROL = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
_WATCHED = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}


def stand_in_for(
    command: Sequence[str], ended: Callable[[int], None] = lambda status: None
) -> NoReturn:
    """Runs it and ends as it does. `ended` is told the status, which is negative for a signal."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _WATCHED)
    # Were it ignored, no child could be waited for; and macOS drops it unless it is handled.
    signal.signal(signal.SIGCHLD, lambda *_: None)
    if (child := os.fork()) == 0:
        prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        # Python ignores these for its own sake.
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        _become(command)
    # A pipe must reach its end when the command closes it.
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):
        os.dup2(nothing, stream)
    while True:
        number, reached_command = _next_signal(child)
        if number == signal.SIGCHLD:
            _reap(child, ended)
        elif not reached_command:
            with suppress(OSError):
                os.kill(child, number)


def _become(command: Sequence[str]) -> NoReturn:
    try:
        os.execvp(command[0], list(command))
    except (OSError, ValueError) as error:
        # A closed folder on the PATH makes a missing command look like a forbidden one.
        paths = [""] if "/" in command[0] else os.get_exec_path()
        missing = not command[0] or not any(
            os.path.exists(os.path.join(p, command[0])) for p in paths
        )
        cause = "no such command; check its name and your PATH" if missing else error.args[-1]
        print(f"kairos: cannot run {printable(command[0])!r}: {cause}", file=sys.stderr, flush=True)
        os._exit(NOT_FOUND if missing else NOT_RUNNABLE)


def _next_signal(command: int) -> tuple[int, bool]:
    """Its number, and whether the command has been sent it too."""
    if IS_MACOS:
        # macOS does not tell who sent it, so those that a terminal sends are taken for its.
        number = signal.sigwait(_WATCHED)
        keys = {signal.SIGINT, signal.SIGQUIT, signal.SIGWINCH, *_JOB_CONTROL}
        return number, number in keys and _in_foreground()
    info = signal.sigwaitinfo(_WATCHED)
    # A terminal that hangs up tells only the leader of its session.
    told_alone = info.si_signo in (signal.SIGHUP, signal.SIGCONT) and os.getsid(0) == os.getpid()
    # The command itself signals this process only by signalling its whole group.
    to_group = info.si_pid == command or (info.si_code == SI_KERNEL and not told_alone)
    return info.si_signo, to_group


def _in_foreground() -> bool:
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _reap(command: int, ended: Callable[[int], None]) -> None:
    """Waits for every child that has ended, and stops or ends as the command does."""
    while (found := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
        pid, status = found
        if pid != command:
            continue
        if not os.WIFSTOPPED(status):
            ended(os.waitstatus_to_exitcode(status))
        if os.WIFEXITED(status):
            os._exit(os.WEXITSTATUS(status))
        if os.WIFSIGNALED(status):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            _take(os.WTERMSIG(status))
            os._exit(128 + os.WTERMSIG(status))
        # A shell waits to see its job stop. SIGSTOP is not copied: whoever sent it to the command
        # alone, as `kairos pause` does, will resume the command alone.
        if os.WSTOPSIG(status) in _JOB_CONTROL:
            _take(os.WSTOPSIG(status))


def _take(number: int) -> None:
    """Lets a signal do to this process what it does by default."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.pthread_sigmask(signal.SIG_BLOCK, [number])
