"""The files under a watched path."""

import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from kairos_core.errors import KairosError

MAX_ENTRIES = 100_000

Files = dict[str, os.stat_result]


def name_matcher(patterns: Sequence[str]) -> Callable[[str], object]:
    return re.compile("|".join(translate(p.rstrip("/")) for p in patterns) or "(?!)").match


def list_files(root: Path, ignore: Sequence[str] = ()) -> Files:
    """Regular files, by full path. Links to folders are not followed; `root` may be a file."""
    status = root.stat()
    if stat.S_ISREG(status.st_mode):
        return {str(root): status}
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
                files[entry.path] = entry.stat()
    return files
