"""How much space a folder takes. No symlink is followed and no other device is entered."""

import heapq
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

LARGEST = 5
ENTRIES_PER_STEP = 1000


@dataclass(frozen=True)
class FolderSize:
    size_bytes: int
    files: int
    # Each file's path and the space that it takes, largest first.
    largest: tuple[tuple[str, int], ...]


def measure_folder(path: str, go_on: Callable[[], bool] = lambda: True) -> FolderSize | None:
    """`go_on` is called every thousand entries: it may rest, and may give up by returning False.

    None when it gave up, or when the path is not a folder that can be read.
    """
    try:
        top = os.lstat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISDIR(top.st_mode) or not os.access(path, os.R_OK | os.X_OK):
        return None
    size = files = 0
    largest: list[tuple[int, str]] = []
    linked: set[int] = set()
    for number, (entry, status) in enumerate(_walk(path, top.st_dev), 1):
        if number % ENTRIES_PER_STEP == 0 and not go_on():
            return None
        is_file = not stat.S_ISDIR(status.st_mode)
        if is_file and status.st_nlink > 1:
            if status.st_ino in linked:
                continue
            linked.add(status.st_ino)
        size += status.st_blocks * 512
        if is_file:
            files += 1
            keep = heapq.heappush if len(largest) < LARGEST else heapq.heappushpop
            keep(largest, (status.st_blocks * 512, entry))
    return FolderSize(size, files, tuple((name, held) for held, name in sorted(largest)[::-1]))


def _walk(top: str, device: int) -> Iterator[tuple[str, os.stat_result]]:
    folders = [top]
    while folders:
        # Files come and go while they are counted.
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                if status.st_dev == device:
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(entry.path)
                    yield entry.path, status
