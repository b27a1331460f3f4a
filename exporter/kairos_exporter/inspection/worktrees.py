"""The git worktrees that sessions left. They are only ever read."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kairos_core.agents.folders import codex_folder, opencode_data_folder
from kairos_core.errors import KairosError
from kairos_core.leftovers import Kind, Leftover
from kairos_core.sessions import Session
from kairos_exporter.inspection.projects import Projects, subfolders
from kairos_exporter.paths import is_within, valid_text

# Where each tool makes them: inside a repository, or in a folder of its own.
IN_REPOSITORY = {"claude-code": ".claude/worktrees", "gemini": ".gemini/worktrees"}
CENTRAL: Mapping[str, Callable[[Mapping[str, str]], Path]] = {
    "codex": lambda environment: codex_folder(environment) / "worktrees",
    "cursor": lambda environment: Path(environment.get("HOME", ""), ".cursor/worktrees"),
    "opencode": lambda environment: opencode_data_folder(environment) / "worktree",
}
# A worktree named after a branch like fix/login lies a level deeper.
MAX_DEPTH = 3


@dataclass(frozen=True)
class Work:
    uncommitted: int | None = None
    unpushed: int | None = None
    last_worked_at: float | None = None


def work_in(worktree: Path) -> Work:
    from kairos_core.git import Repo

    try:
        state = Repo(worktree).state()
    except KairosError:
        return Work()
    return Work(len(state.uncommitted), state.unpushed, state.last_worked_at)


def abandoned_worktrees(
    projects: Projects,
    live: Sequence[Session],
    ended: Sequence[Session],
    busy_folders: Callable[[], set[str]],
) -> dict[Path, Leftover]:
    """`busy_folders` gives those in which anything but a leftover is running."""
    made = dict(_made_by_tools(projects, [*live, *ended]))
    # Whoever made these, a session worked there.
    visited = {Path(session.folder): session.tool for session in ended}
    worktrees = {
        path: tool
        for path, tool in (visited | made).items()
        if projects.admits(path) and repository_of(path)
    }
    busy = {s.folder for s in live} | busy_folders() if worktrees else set()
    found = {}
    for path, tool in worktrees.items():
        if any(is_within(folder, str(path)) for folder in busy):
            continue
        owner = next((s for s in reversed(ended) if is_within(s.folder, str(path))), None)
        repository = repository_of(path) or path
        with suppress(OSError):
            made_at = (path / ".git").lstat().st_mtime
            doubt = _doubt(repository, made_at, live) if path in made else "it may be your own"
            found[path] = Leftover(
                Kind.WORKTREE,
                owner.id if owner else valid_text(path.name),
                owner.name if owner else valid_text(repository.name),
                tool,
                since=path.lstat().st_mtime,
                ended_at=owner.ended_at if owner else None,
                path=valid_text(path),
                maybe_in_use=bool(doubt),
                spared=doubt,
            )
    return found


def _made_by_tools(projects: Projects, sessions: Sequence[Session]) -> Iterator[tuple[Path, str]]:
    folders = projects.known() | {Path(s.folder) for s in sessions}
    # A session may have started anywhere in its repository.
    repositories = {above for folder in folders for above in (folder, *folder.parents)}
    for repository in filter(projects.admits, repositories):
        for tool, place in IN_REPOSITORY.items():
            yield from ((path, tool) for path in _worktrees_in(repository / place))
    for tool, find in CENTRAL.items():
        for central in projects.local(map(find, projects.environments)):
            yield from ((path, tool) for path in _worktrees_in(central))


def _worktrees_in(folder: Path, depth: int = MAX_DEPTH) -> Iterator[Path]:
    for inner in subfolders(folder):
        if repository_of(inner):
            yield Path(os.path.realpath(inner))
        elif depth > 1:
            yield from _worktrees_in(inner, depth - 1)


def repository_of(worktree: Path) -> Path | None:
    """None for anything but a linked worktree, whose `.git` is a file that names its place."""
    with suppress(OSError, ValueError):
        if (worktree / ".git").is_file():
            with (worktree / ".git").open("rb") as file:
                place = os.fsdecode(file.readline(4096)).removeprefix("gitdir: ").rstrip("\r\n")
            common, marker, _ = os.path.normpath(worktree / place).rpartition("/worktrees/")
            if marker and "/modules/" not in place.rpartition("/worktrees/")[2]:
                return Path(common.removesuffix("/.git"))
    return None


def _doubt(repository: Path, made_at: float, live: Sequence[Session]) -> str:
    """A session's helpers get worktrees of their own, in which no process need be running."""
    for session in live:
        if is_within(session.folder, str(repository)) and session.started_at < made_at:
            return f"it may be in use by {session.name}, which still runs"
    return ""
