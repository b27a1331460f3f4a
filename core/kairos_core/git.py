"""Reading a repository that someone else is working in, and whose configuration is untrusted."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kairos_core.errors import KairosError
from kairos_core.subprocesses import Finished, run_command
from kairos_core.text import printable

MAX_OUTPUT_BYTES = 8_000_000
MAX_COMMITS = 1000
MAX_FILES_DATED = 5000
MAX_SUBMODULE_DEPTH = 3

_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone fetches what it lacks, with whatever program its configuration names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_ALWAYS = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "log.showSignature=false")
# These programs go by names that the repository chooses, so they have to be looked up.
_NAMED_PROGRAMS = r"^(filter\..*\.(clean|smudge|process|required)|lfs\.extension\..*\.clean)$"
_MAY_NAME_PROGRAMS = re.compile(rb"filter|lfs|include|worktreeconfig", re.IGNORECASE)
# The fields before the path in `git status --porcelain=v2`, by the kind of entry.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class GitError(KairosError):
    pass


@dataclass(frozen=True)
class RepoState:
    # Empty on a detached head.
    branch: str
    # Empty before the first commit.
    head: str
    # Like origin/main; empty without one.
    upstream: str
    # Changed, staged and untracked files, from the top of the working tree.
    uncommitted: tuple[str, ...]
    # Commits of HEAD that no remote has, counted up to MAX_COMMITS. With no remote, all of them.
    unpushed: int
    # When the newest of those files or commits was made.
    last_worked_at: float | None


class Repo:
    """Make one for each look. Every call raises `KairosError` when git fails or is missing."""

    def __init__(self, folder: Path, timeout: float = 30) -> None:
        self.folder = folder
        self._timeout = timeout
        # A daemon started from a git hook would otherwise look at that hook's repository.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        self._environment = inherited | _ENVIRONMENT

    def git(self, *arguments: str, check: bool = True) -> str:
        """Runs a command that only reads, with no lock and none of the repository's programs.

        Not for commands that show file contents: `diff` and `log -p` have programs of their own.
        """
        finished = self._run(*self._disarming_options, *arguments)
        if finished.timed_out or (check and not finished.ok):
            raise self._error(finished)
        return os.fsdecode(finished.stdout)

    @cached_property
    def top(self) -> Path:
        if os.path.lexists(self.folder / ".git"):
            return self.folder
        return Path(self.git("rev-parse", "--show-toplevel").removesuffix("\n"))

    def state(self) -> RepoState:
        headers, files = self._status(MAX_SUBMODULE_DEPTH)
        head = headers["branch.oid"].replace("(initial)", "")
        upstream = headers.get("branch.upstream", "")
        is_pushed = upstream.startswith("origin/") and headers.get("branch.ab", "")[:3] == "+0 "
        commits = self._unpushed_commit_times() if head and not is_pushed else []
        edits = [self._changed_at(name) for name in files[:MAX_FILES_DATED]]
        return RepoState(
            branch=headers["branch.head"].replace("(detached)", ""),
            head=head,
            upstream=upstream,
            uncommitted=tuple(files),
            unpushed=len(commits),
            last_worked_at=max(edits + commits, default=None),
        )

    def _status(self, depth: int) -> tuple[dict[str, str], list[str]]:
        # Git would enter submodules with their own configuration armed, so that is done here.
        options = "--porcelain=v2 -z --branch --no-renames -uall --ignore-submodules=dirty"
        headers, files = {}, []
        for entry in self.git("status", *options.split()).split("\0")[:-1]:
            if entry.startswith("# "):
                name, _, value = entry[2:].partition(" ")
                headers[name] = value
            else:
                files.append(entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])[-1])
        for name in self._submodules() if depth else ():
            _, inner = Repo(self.top / name, self._timeout)._status(depth - 1)
            files += [f"{name}/{file}" for file in inner]
        return headers, files

    def _submodules(self) -> Iterator[str]:
        if (self.top / ".gitmodules").is_file():
            for entry in self.git("ls-files", "-z", "--stage", "--full-name", ":/").split("\0"):
                name = entry.partition("\t")[2]
                if entry.startswith("160000") and (self.top / name / ".git").exists():
                    yield name

    def _unpushed_commit_times(self) -> list[float]:
        lines = self.git(
            "rev-list", "--timestamp", f"-{MAX_COMMITS}", "HEAD", "--not", "--remotes", "--"
        )
        return [float(line.split()[0]) for line in lines.splitlines()]

    def _changed_at(self, name: str) -> float:
        """For a deleted file, the time is that of the nearest folder left."""
        path = self.top / name
        for candidate in (path, *path.parents):
            with suppress(OSError):
                return candidate.lstat().st_mtime
        return 0

    @cached_property
    def _disarming_options(self) -> list[str]:
        """Puts each filter that the repository defines back to what the user's own files say."""
        if self._plainly_names_no_program():
            # Should this .git be no repository, git must not go on to one that was not examined.
            self._environment["GIT_CEILING_DIRECTORIES"] = str(self.folder.resolve().parent)
            return []
        found = self._run("config", "-z", "--show-scope", "--get-regexp", _NAMED_PROGRAMS)
        if found.status not in (0, 1) or found.truncated:
            raise self._error(found)
        fields = os.fsdecode(found.stdout).split("\0")
        trusted: dict[str, str] = {}
        options: list[str] = []
        for scope, entry in zip(fields[::2], fields[1::2], strict=False):
            key, _, value = entry.partition("\n")
            if scope in ("system", "global"):
                trusted[key] = value
            else:
                # Unlike -c, this takes a key with = in it.
                variable = f"KAIROS_GIT_VALUE_{len(options)}"
                self._environment[variable] = trusted.get(key, "")
                options.append(f"--config-env={key}={variable}")
        return options

    def _plainly_names_no_program(self) -> bool:
        """Spares the usual repository a second git process, which would double its cost."""
        config = self.folder / ".git" / "config"
        try:
            return (
                config.is_file()
                and config.stat().st_size < MAX_OUTPUT_BYTES
                and not config.with_name("commondir").exists()
                and not _MAY_NAME_PROGRAMS.search(config.read_bytes())
            )
        except OSError:
            return False

    def _run(self, *arguments: str) -> Finished:
        fixed = [part for setting in _ALWAYS for part in ("-c", setting)]
        return run_command(
            ["git", "--no-pager", "-C", str(self.folder), *fixed, *arguments],
            timeout=self._timeout,
            limit=MAX_OUTPUT_BYTES,
            env=self._environment,
        )

    def _error(self, finished: Finished) -> GitError:
        said = finished.errors.partition("\n")[0].removeprefix("fatal: ")
        return GitError(printable(f"{self.folder}: {said or 'git ' + finished.ending}", 400))
