"""The little that is read of processes outside the exporter. psutil is loaded only then."""

from contextlib import suppress


def ancestors(pid: int) -> list[int]:
    """The parent first, as far up as can be read."""
    import psutil

    found: list[int] = []
    with suppress(psutil.Error):
        while (pid := psutil.Process(pid).ppid()) and pid not in found:
            found.append(pid)
    return found


def arguments(pid: int) -> list[str]:
    """Empty if the process has gone, or is another user's."""
    import psutil

    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []
