"""What ended sessions left running or lying on disk."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from kairos_core.evidence import Remains
from kairos_core.units import count_of, format_size


class Kind(StrEnum):
    PROCESS = "process"
    TEMP_FOLDER = "temp_folder"
    WORKTREE = "worktree"


@dataclass(frozen=True)
class Leftover:
    kind: Kind
    # For a worktree whose session Kairos never saw, the worktree's name.
    session: str
    name: str
    tool: str
    # When the process started, or the folder last changed.
    since: float | None = None
    # A process's memory, or the space that a folder takes. None until it is measured.
    size_bytes: float | None = None
    # True of a process, and of a folder on tmpfs.
    in_memory: bool = False
    pid: int | None = None
    command: str | None = None
    cpu_cores: float | None = None
    ports: tuple[int, ...] = ()
    ended_at: float | None = None
    path: str | None = None
    # In a worktree: changed files, and commits that no remote has. None when git cannot tell.
    uncommitted: int | None = None
    unpushed: int | None = None
    # Kairos cannot be sure that the folder is abandoned, so it counts towards no glance.
    maybe_in_use: bool = False
    # Why Kairos will not stop or remove it, or has that doubt.
    spared: str = ""

    @property
    def what(self) -> str:
        return self.path or f"{self.command} (pid {self.pid})"

    @property
    def remarks(self) -> str:
        """What a person should know before clearing it."""
        unchecked = self.kind is Kind.WORKTREE and None in (self.uncommitted, self.unpushed)
        remarks = [
            *(f"port {port}" for port in self.ports),
            "in tmpfs, so it takes memory" if self.in_memory and self.path else "",
            count_of(self.uncommitted, "uncommitted change") if self.uncommitted else "",
            count_of(self.unpushed, "unpushed commit") if self.unpushed else "",
            "not checked for unsaved work" if unchecked else "",
            self.spared,
        ]
        return ", ".join(filter(None, remarks))


def total_size(leftovers: Iterable[Leftover]) -> float:
    return sum(each.size_bytes or 0 for each in leftovers)


def describe_totals(leftovers: Sequence[Leftover]) -> str:
    """Like "80 processes (13 GB of memory), 27 worktrees (80 GB)"."""
    nouns = {
        Kind.PROCESS: ("process", "processes", " of memory"),
        Kind.TEMP_FOLDER: ("temp folder", "temp folders", ""),
        Kind.WORKTREE: ("worktree", "worktrees", ""),
    }
    totals = []
    for kind, (one, many, of) in nouns.items():
        if same := [each for each in leftovers if each.kind is kind]:
            at_least = "at least " if any(each.size_bytes is None for each in same) else ""
            size = f" ({at_least}{format_size(total)}{of})" if (total := total_size(same)) else ""
            totals.append(count_of(len(same), one, many) + size)
    return ", ".join(totals)


def remains_of(leftovers: Iterable[Leftover]) -> tuple[Remains, ...]:
    """The processes among them by session, largest first."""
    by_session = defaultdict(list)
    for each in leftovers:
        if each.kind is Kind.PROCESS:
            by_session[each.session].append(each)
    remains = [
        Remains(session, left[0].name, len(left), total_size(left) or None)
        for session, left in by_session.items()
    ]
    return tuple(sorted(remains, key=lambda each: -(each.memory_bytes or 0)))
