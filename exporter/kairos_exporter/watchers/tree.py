"""The files under a watched path."""

import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

from kairos_core.errors import KairosError

MAX_ENTRIES = 100_000


class Stamp(NamedTuple):
    """A third of the memory of a whole `stat`, which counts with 100,000 of them."""

    inode: int
    modified: float
    size: int
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_ino, status.st_mtime, status.st_size, status.st_ctime_ns)


Files = dict[str, Stamp]


def name_matcher(patterns: Sequence[str]) -> Callable[[str], object]:
    return re.compile("|".join(translate(p.rstrip("/")) for p in patterns) or "(?!)").match


def list_files(root: Path, ignore: Sequence[str] = ()) -> Files:
    """Regular files, by full path. Links to folders are not followed; `root` may be a file."""
    status = root.stat()
    if stat.S_ISREG(status.st_mode):
        return {str(root): Stamp.of(status)}
    is_ignored, files, entries = name_matcher(ignore), {}, 0
    pending = list(os.scandir(root))
    while pending:
        entry, entries = pending.pop(), entries + 1
        if entries > MAX_ENTRIES:
            raise KairosError(
                f"{root} has over {MAX_ENTRIES:,} files; watch less, or `ignore` some"
            )
        # Builds delete files under one's hands, and a folder may be another user's.
        with suppress(OSError):
            if is_ignored(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                pending += os.scandir(entry)
            elif entry.is_file():
                files[entry.path] = Stamp.of(entry.stat())
    return files
