"""A change to another tool's file: planned, shown, and then made in one step."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from kairos_core.agents.connecting.edits import Edit, Notes, packaged
from kairos_core.agents.mailbox import Mailbox
from kairos_core.errors import BadInputError, KairosError, RefusedError
from kairos_core.files import write_whole
from kairos_core.home import Home

MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Change:
    home: Home
    path: Path
    before: str | None
    after: str | None
    notes: Notes
    undoes: bool

    @property
    def is_empty(self) -> bool:
        return self.before == self.after

    def diff(self) -> Iterator[str]:
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        names = (
            os.devnull if text is None else str(self.path) for text in (self.before, self.after)
        )
        return unified_diff(old, new, next(names), next(names), n=2, lineterm="")

    def make(self) -> None:
        if _read(self.path) != self.before:
            raise RefusedError(f"{self.path} changed in the meantime; run the command again")
        try:
            (self._disconnect if self.undoes else self._connect)()
        except OSError as error:
            raise KairosError(f"{self.path}: cannot change it: {error.strerror}") from None

    def _connect(self) -> None:
        mailbox = Mailbox(self.home)
        self.home.folder(mailbox.folder.name)
        write_whole(mailbox.hook_script, packaged("connecting/hook.sh"))
        if self.is_empty:
            return
        missing = [str(folder) for folder in self.path.parents if not folder.exists()]
        self.home.folder("connections")
        write_whole(_notes_file(self.home, self.path), json.dumps({"made": missing} | self.notes))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._write()

    def _disconnect(self) -> None:
        if not self.is_empty:
            self._write()
        for folder in self.notes.get("made", []):
            with suppress(OSError):
                Path(folder).rmdir()
        _notes_file(self.home, self.path).unlink(missing_ok=True)

    def _write(self) -> None:
        # A link into a dotfiles repository stays a link.
        target = self.path.resolve()
        if self.after is None:
            target.unlink()
        else:
            write_whole(
                target, self.after, target.stat().st_mode & 0o777 if target.exists() else 0o600
            )


def plan_change(home: Home, path: Path, edit: Edit, *, undo: bool) -> Change:
    before = _read(path)
    notes: Notes = {}
    with suppress(FileNotFoundError):
        notes = json.loads(_notes_file(home, path).read_text())
    try:
        if undo:
            after = None if before is None else edit.undo(before, notes)
        else:
            after = edit.make(before, Mailbox(home).folder, notes)
    except json.JSONDecodeError as error:
        problem = f"{path}:{error.lineno}: not valid JSON: {error.msg}"
        raise BadInputError(f"{problem}; mend it, then run this again") from None
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is nested too deeply"
        raise BadInputError(f"{path}: {cause}; mend it or move it, then run this again") from None
    return Change(home, path, before, after, notes, undo)


def _read(path: Path) -> str | None:
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise BadInputError(f"{path}: not a file of at most 1 MB")
    try:
        return path.read_bytes().decode()
    except OSError as error:
        raise BadInputError(f"{path}: cannot read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _notes_file(home: Home, path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    return home.state / "connections" / f"{name}.json"
