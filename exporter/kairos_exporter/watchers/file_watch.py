"""A folder: what changed in it, and whether its check, its logs or its front matter have errors."""

import os
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from kairos_core.errors import KairosError
from kairos_core.excerpts import describe_ending, excerpt
from kairos_core.patterns import searcher
from kairos_core.readings import Finding, Reading
from kairos_core.settings.watches.file_watch import FileWatch
from kairos_core.units import count_of
from kairos_exporter.watchers.front_matter import front_matter_fault
from kairos_exporter.watchers.tails import Addition, read_additions
from kairos_exporter.watchers.tree import Files, list_files, name_matcher
from kairos_exporter.watchers.watcher import Watcher, some_of

MAX_FAULTS_KEPT = 1000
SUCCESS_PATTERN = (
    r"(?i)\b(?:(?:build|compilation) (?:succe\w+|passed|ok)|(?:built|compiled) (?:in|succe\w+))\b"
)


class _Outline(NamedTuple):
    # The latest ctime.
    newest: int
    files: int
    # Of the names, sizes and times.
    digest: int


class FileWatcher(Watcher[FileWatch]):
    def look(self) -> Sequence[Reading]:
        # Verdicts reached under other settings say nothing about these.
        settings = zlib.crc32(self.watch.model_dump_json().encode())
        if self.memory.get("settings") != settings:
            kept = {key: value for key, value in self.memory.items() if key in ("places", "logs")}
            self.memory = {"settings": settings, **kept}
        files = self._list()
        outline, is_first = _outline(files), "tree" not in self.memory
        changed, count = (list(files), 0) if is_first else self._changes(files, outline)
        # Files that came with a renamed folder show no change of their own.
        is_reshaped = count and (
            not changed or outline.files != _Outline(*self.memory["tree"]).files
        )
        errors = self._check_front_matter(files, list(files) if is_reshaped else changed)
        if not self.watch.command:
            errors += self._read_logs(files)
        elif self.watch.uses("build_error") and (is_first or count or self.memory["check_again"]):
            outline = self._run_check(
                self.watch.command, outline, is_repeat=not (is_first or count)
            )
        errors = self.memory.get("check", []) + errors
        self.memory["tree"] = outline
        names = some_of([] if is_first else [self._short(path) for path in changed[:1000]])
        findings = {
            "build_error": Finding(
                f"{self.name}: build error",
                f"In {self.path}: {' '.join(errors[:3])}",
                fields={"error": " ".join(errors[:3]), "files": names},
            ),
            "file_change": Finding(
                f"{self.name}: {count_of(count, 'file')} changed",
                f"In {self.path}: {names or 'files were removed'}.",
                fields={"changes": str(count), "files": names},
            ),
        }
        values = {"build_error": int(bool(errors)), "changes": count}
        summary = errors[0] if errors else f"no errors, {count_of(count, 'file')} changed"
        return [
            self.reading(values=values, findings=findings, summary=summary, caveat=self._caveat())
        ]

    def _list(self) -> Files:
        try:
            return list_files(self.path, self.watch.ignore)
        except FileNotFoundError:
            raise KairosError(f"{self.path} does not exist; correct the watch's `path`") from None

    def _changes(self, files: Files, outline: _Outline) -> tuple[list[str], int]:
        """By ctime, which no tool can set back, so that no list of files has to be kept."""
        before = _Outline(*self.memory["tree"])
        if outline.digest == before.digest:
            return [], 0
        changed = sorted(path for path, stamp in files.items() if stamp.changed > before.newest)
        return changed, max(1, len(changed) + max(0, before.files - outline.files))

    def _run_check(self, command: str, before: _Outline, is_repeat: bool) -> _Outline:
        folder = self.path if self.path.is_dir() else self.path.parent
        finished = self.run(command, cwd=folder, merge_errors=True)
        said = f"the check {describe_ending(finished.status, finished.output)}"
        self.memory["check"] = [] if finished.ok else [said]
        # What changed meanwhile is its own output or an edit that it missed. One more run covers
        # the edit, and no more than one keeps a build from setting itself off for ever.
        after = _outline(self._list())
        self.memory["check_again"] = not is_repeat and after != before
        return after

    def _read_logs(self, files: Files) -> list[str]:
        is_log = name_matcher(self.watch.logs)
        logs = {
            path: stamp
            for path, stamp in files.items()
            if is_log(os.path.basename(path)) or (path == str(self.path) and not _is_markdown(path))
        }
        errors = {path: line for path, line in self.memory.get("logs", {}).items() if path in logs}
        for addition in read_additions(logs, self.memory):
            if addition.is_fresh:
                # Today's log takes over from yesterday's, which will never say that all is well.
                series = _without_digits(addition.path)
                errors = {p: line for p, line in errors.items() if _without_digits(p) != series}
            errors[addition.path] = self._error_after(addition, errors.get(addition.path, ""))
        self.memory["logs"] = errors = {path: line for path, line in errors.items() if line}
        return [f"{self._short(path)}: {line}" for path, line in sorted(errors.items())]

    def _error_after(self, addition: Addition, standing: str) -> str:
        """The error that stands once these lines are added, or nothing."""
        is_error = searcher(self.watch.error_pattern)
        is_success = searcher(self.watch.success_pattern or SUCCESS_PATTERN)
        verdict, has_moved_on = None, False
        for line in addition.lines() if addition.text.strip() else ():
            if is_error(line):
                verdict = line
            elif is_success(line):
                verdict = ""
            # Indented lines are the rest of a stack trace, and no sign of a new build.
            has_moved_on = has_moved_on or bool(line[:1].strip())
        if verdict is not None:
            return excerpt(verdict)
        return "" if has_moved_on and not self.watch.success_pattern else standing

    def _check_front_matter(self, files: Files, changed: Sequence[str]) -> list[str]:
        if not self.watch.front_matter:
            return []
        required = () if self.watch.front_matter is True else self.watch.front_matter
        suspects = files.keys() & {*changed, *self.memory.get("front_matter", ())}
        faults = {
            path: fault
            for path in sorted(filter(_is_markdown, suspects))
            if (fault := front_matter_fault(path, self._short(path), required))
        }
        self.memory["front_matter"] = list(faults)[:MAX_FAULTS_KEPT]
        return list(faults.values())

    def _caveat(self) -> str:
        has_source = self.watch.command or self.watch.front_matter or self.memory["places"]
        if has_source or not self.watch.uses("build_error"):
            return ""
        return "there is no log here to read errors from; set `command` or `logs`"

    def _short(self, path: str) -> str:
        return path.removeprefix(f"{self.path}/") if path != str(self.path) else self.path.name


def _without_digits(path: str) -> str:
    return re.sub(r"\d", "", path)


def _is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def _outline(files: Files) -> _Outline:
    digest = sum(
        zlib.crc32(os.fsencode(f"{path} {stamp.size} {stamp.modified}"))
        for path, stamp in files.items()
    )
    return _Outline(max((s.changed for s in files.values()), default=0), len(files), digest)
