"""The files behind a disk's or the memory's trouble: those held open, and in temp folders."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from kairos_core.evidence import File
from kairos_core.units import MB
from kairos_exporter.folders import FolderSize
from kairos_exporter.inspection.volumes import Holds, Volumes
from kairos_exporter.inspection.watching import HeldFile
from kairos_exporter.members import Member
from kairos_exporter.paths import valid_text

MAX_OF_A_KIND = 5
# A file beside the point misleads: a deleted lock file is not why the disk is full.
SMALLEST = MB
SMALLEST_SHARE = 0.02


def held_files(
    held: Iterable[HeldFile],
    members: Mapping[int, Member],
    ended: Collection[str],
    volumes: Volumes,
) -> Iterator[File]:
    for each in held:
        # The one that writes or, failing that, the youngest: a command rather than its shell.
        rates = each.holders
        holder = members[max(rates, key=lambda pid: (rates[pid], members[pid].start, pid))]
        yield File(
            valid_text(each.file.path),
            each.file.size_bytes,
            each.growth_rate or None,
            each.file.deleted,
            volumes.in_memory(each.file.path, each.file.device),
            holder.name,
            holder.pid,
            holder.session,
            leftover=holder.session in ended,
        )


def stored_files(
    sizes: Mapping[Path, FolderSize],
    owners: Mapping[Path, tuple[str, bool]],
    holds: Holds,
    volumes: Volumes,
) -> Iterator[File]:
    """The largest in these folders. `owners` has each one's session, and whether that has ended."""
    for folder, size in sizes.items():
        session, ended = owners[folder]
        for path, _ in size.largest:
            # It may have gone since the folder was measured.
            with suppress(OSError):
                found = os.lstat(path)
                if holds(path, found.st_dev):
                    yield File(
                        valid_text(path),
                        found.st_blocks * 512,
                        in_memory=volumes.in_memory(path, found.st_dev),
                        session=session,
                        leftover=ended,
                    )


def worth_naming(files: Collection[File], beside: float = 0) -> tuple[File, ...]:
    """The fastest growing, then the largest. `beside` is the largest thing that is not a file."""
    fastest = max((file.growth_rate or 0 for file in files), default=0)
    largest = max(beside, max((file.size_bytes for file in files), default=0))
    large = [f for f in files if f.size_bytes >= max(SMALLEST, SMALLEST_SHARE * largest)]
    chosen = [
        *_top((f for f in files if (f.growth_rate or 0) > SMALLEST_SHARE * fastest), _growth),
        *_top((f for f in large if f.deleted), _size),
        *_top(large, _size),
    ]
    return tuple(dict.fromkeys(chosen))


def _top(files: Iterable[File], by: Callable[[File], float]) -> list[File]:
    return sorted(files, key=by, reverse=True)[:MAX_OF_A_KIND]


def _growth(file: File) -> float:
    return file.growth_rate or 0


def _size(file: File) -> float:
    return file.size_bytes
