"""Reading only what is new in logs that grow, rotate, get truncated or are saved anew."""

import os
import re
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from kairos_core.errors import KairosError
from kairos_core.excerpts import MAX_LINE_LENGTH, without_colours
from kairos_exporter.watchers.tree import Files

MAX_LOGS = 5000
# Of one log in one look. Past it, only the end is read.
MAX_NEW_BYTES = 8_000_000
# A file continues the one that was read if these last bytes are still in their place.
MARK_BYTES = 256


class _Place(NamedTuple):
    inode: int
    modified: float
    offset: int
    mark: int


@dataclass(frozen=True)
class Addition:
    path: str
    modified: float
    # What had been read of a line that `text` goes on with.
    begun: str
    text: str
    # The log begins here: it is new, or was started over.
    is_fresh: bool

    def lines(self) -> Iterator[str]:
        """Those that are not empty, one at a time: a list of them could take 20 times the text."""
        for line in re.finditer(r"[^\r\n]+", self.begun + self.text):
            yield without_colours(line[0])[:MAX_LINE_LENGTH]


def read_additions(logs: Files, memory: dict[str, Any]) -> Iterator[Addition]:
    """The first look only finds each log's end."""
    if len(logs) > MAX_LOGS:
        raise KairosError(f"there are over {MAX_LOGS:,} logs; narrow `path` or `logs`")
    is_first = "places" not in memory
    before = {path: _Place(*place) for path, place in memory.get("places", {}).items()}
    by_inode = {place.inode: place for place in before.values()}
    places: dict[str, _Place] = {}
    # Once for each folder, however many of its logs have been replaced.
    names_in = cache(lambda folder: sorted(os.listdir(folder)))
    # Known logs go first: a new one may turn out to be what one of them was rotated into.
    for path, stamp in sorted(logs.items(), key=lambda log: (log[0] not in before, log[0])):
        place = before.get(path)
        if place and place[:3] == (stamp.inode, stamp.modified, stamp.size):
            places[path] = place
        elif path not in places:
            with suppress(FileNotFoundError), _Log(path) as log:
                # Where this very file was read to, under whatever name it had then.
                same = by_inode.get(stamp.inode)
                if same and log.continues(same):
                    yield log.read(same.offset)
                elif not is_first:
                    yield from _read_replacement(log, place, places, names_in)
                places[path] = log.end()
    memory["places"] = {path: place for path, place in places.items() if path in logs}


def _read_replacement(
    log: "_Log",
    place: _Place | None,
    places: dict[str, _Place],
    names_in: Callable[[Path], Sequence[str]],
) -> Iterator[Addition]:
    path = Path(log.path)
    if place and (rotated := _rotated_copy(path, place, names_in(path.parent))):
        with _Log(rotated) as old:
            yield replace(old.read(place.offset), path=log.path, is_fresh=False)
            places[rotated] = old.end()
        yield replace(log.read(0), is_fresh=False)
    else:
        # An editor saves a new file under the old name, with the old text still at its start.
        yield log.read(place.offset if place and log.continues(place) else 0)


def _rotated_copy(path: Path, place: _Place, names: Sequence[str]) -> str | None:
    """Where the log went when it was renamed, or copied and truncated. `names` are sorted."""
    first, last = (bisect_left(names, path.stem + end) for end in ("", "\U0010ffff"))
    for name in names[first:last]:
        # Editors keep the text as it was before a save under these endings.
        if name != path.name and not name.endswith(("~", ".bak")):
            other = path.with_name(name)
            with suppress(OSError):
                status = other.stat()
                if S_ISREG(status.st_mode) and status.st_mtime >= place.modified:
                    with _Log(str(other)) as log:
                        if log.continues(place) and (place.offset or status.st_ino == place.inode):
                            return log.path
    return None


class _Log:
    def __init__(self, path: str) -> None:
        self.path = path
        # Non-blocking, in case a pipe has taken the file's place since it was listed.
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self._status = os.fstat(self._descriptor)

    def __enter__(self) -> "_Log":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def continues(self, place: _Place) -> bool:
        is_long_enough = self._status.st_size >= place.offset
        return is_long_enough and zlib.crc32(self._before(place.offset)) == place.mark

    def end(self) -> _Place:
        size = self._status.st_size
        return _Place(
            self._status.st_ino, self._status.st_mtime, size, zlib.crc32(self._before(size))
        )

    def read(self, offset: int) -> Addition:
        start = max(offset, self._status.st_size - MAX_NEW_BYTES)
        begun = self._before(start).rpartition(b"\n")[2]
        # A writer that goes on at its old offset after a truncation leaves a hole of zeros.
        new = os.pread(self._descriptor, self._status.st_size - start, start).lstrip(b"\0")
        head, text = (part.decode(errors="replace") for part in (begun.lstrip(b"\0"), new))
        return Addition(self.path, self._status.st_mtime, head, text, is_fresh=offset == 0)

    def _before(self, offset: int) -> bytes:
        length = min(offset, MARK_BYTES)
        return os.pread(self._descriptor, length, offset - length)
