"""The folders in which sessions have worked, from the records that their tools keep."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from kairos_core.agents.claude_code.recognise import slug_of
from kairos_core.agents.folders import claude_code_folder, gemini_folder
from kairos_core.agents.recogniser import is_folder_name
from kairos_exporter.inspection.volumes import Volumes
from kairos_exporter.tracking.candidate import Scope

MAX_RECORD_BYTES = 20_000_000
# A transcript names its folder in one of its first records.
TRANSCRIPT_HEAD_LINES = 20


def subfolders(folder: Path) -> list[Path]:
    """Links to folders are not among them."""
    try:
        with os.scandir(folder) as entries:
            return [folder / entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except (OSError, ValueError):
        return []


class Projects:
    """Make one for each look. It gives nothing outside `only_under`, and reads nothing remote."""

    def __init__(
        self,
        only_under: Sequence[Path],
        environments: Sequence[Mapping[str, str]],
        volumes: Volumes,
    ) -> None:
        self.scope = Scope(only_under)
        self.environments = environments
        self._is_remote = volumes.is_remote
        self._roots = [Path(os.path.realpath(folder)) for folder in only_under]
        self._profiles = self.local(map(claude_code_folder, environments))
        self._listed = cache(self._slugs_in)

    def known(self) -> set[Path]:
        roots = self.local(self._roots)
        folders = {*roots, *(inner for root in roots for inner in subfolders(root))}
        records = {
            gemini_folder(environment) / "projects.json" for environment in self.environments
        }
        for profile in self._profiles:
            records |= {profile / ".claude.json", profile.with_name(".claude.json")}
            for project in subfolders(profile / "projects"):
                folders.update(self._existing(project.name))
        folders.update(
            Path(folder) for record in self.local(records) for folder in _projects_in(record)
        )
        return {folder for folder in folders if self.admits(folder)}

    def local(self, paths: Iterable[Path]) -> set[Path]:
        return {path for path in paths if not self._is_remote(path)}

    def admits(self, folder: Path) -> bool:
        usable = is_folder_name(str(folder)) and not self._is_remote(folder)
        return usable and self.scope.holds(os.path.normpath(folder))

    def folder_of(self, slug: str, conversation: str) -> Path | None:
        """Where a Claude Code session worked. None when that is unknown, or may be out of scope."""
        if not self._may_be_in_scope(slug):
            return None
        # `/src/a-b` and `/src/a/b` have the same slug.
        folders = self._existing(slug)
        if len(folders) != 1:
            transcripts = (p / "projects" / slug / f"{conversation}.jsonl" for p in self._profiles)
            folders = [f for t in transcripts for f in islice(_folders_in(t), 1)] or folders
        return folders[0] if folders and all(map(self.admits, folders)) else None

    def _may_be_in_scope(self, slug: str) -> bool:
        return not self._roots or slug.startswith(tuple(slug_of(str(r)) for r in self._roots))

    def _existing(self, slug: str) -> list[Path]:
        return list(self._descend(Path("/"), slug)) if self._may_be_in_scope(slug) else []

    def _descend(self, folder: Path, rest: str) -> Iterator[Path]:
        for inner, step in self._listed(folder):
            if rest == step:
                yield inner
            elif rest.startswith(f"{step}-"):
                yield from self._descend(inner, rest.removeprefix(step))

    def _slugs_in(self, folder: Path) -> list[tuple[Path, str]]:
        inner = [] if self._is_remote(folder) else subfolders(folder)
        return [(each, f"-{slug_of(each.name)}") for each in inner]


def _projects_in(record: Path) -> list[str]:
    """The keys of its `projects`, and nothing else of it."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if record.is_file() and record.stat().st_size <= MAX_RECORD_BYTES:
            found = json.loads(record.read_text("utf-8"), object_pairs_hook=_without_values)
            return list(found["projects"].keys())
    return []


def _without_values(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A record can hold megabytes of prompts, which are let go as they are parsed."""
    return {key: value if key == "projects" else None for key, value in pairs}


def _folders_in(transcript: Path) -> Iterator[Path]:
    if not os.path.isfile(transcript):
        return
    with suppress(OSError), transcript.open("rb") as file:
        for _ in range(TRANSCRIPT_HEAD_LINES):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                yield Path(json.loads(file.readline(MAX_RECORD_BYTES))["cwd"])
