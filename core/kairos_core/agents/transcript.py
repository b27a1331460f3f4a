"""Following an ask through a tool's transcript, at the cost of the new bytes only."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, BinaryIO, Self

from kairos_core.agents.messenger import Progress, Stage, Trail, find_reply

# Longer records hold images or a tool's output, never an ask or a reply.
LONGEST_RECORD = 4_000_000
MOST_PER_LOOK = 64_000_000
# Tools write their records a moment after the fact.
WRITING_DELAY = 30

READ = (Stage.SEEN, Stage.ANSWERING, Stage.ANSWERED)
UNKNOWN_RECORD = "its tool recorded the ask in a form that this version of Kairos does not know"


@dataclass
class Reading:
    """What the records have shown so far. It is kept in the trail between looks."""

    path: str = ""
    offset: int = 0
    stage: str = Stage.ABSENT
    reason: str = ""
    reply: str = ""

    @classmethod
    def of(cls, trail: Trail) -> Self:
        return cls(**{f.name: trail[f.name] for f in fields(cls) if f.name in trail})

    @classmethod
    def from_end_of(cls, path: Path | None) -> Self:
        return cls(str(path), path.stat().st_size) if path else cls()

    @property
    def is_read(self) -> bool:
        return self.stage in READ

    def unread(self, stage: Stage, reason: str) -> None:
        """Note where the message lies, unless it has been read or declined."""
        if not self.is_read and self.stage != Stage.DECLINED:
            self.stage, self.reason = stage, reason

    def taken(self) -> None:
        if self.stage != Stage.ANSWERED:
            self.stage, self.reason = Stage.ANSWERING, ""

    def turn_ended(self) -> None:
        if self.stage == Stage.ANSWERING:
            self.stage = Stage.SEEN

    def said(self, words: str, code: str) -> None:
        """Take the session's own words. The first reply stands."""
        if self.stage != Stage.ANSWERED and (reply := find_reply(words, code)):
            self.stage, self.reason, self.reply = Stage.ANSWERED, "", reply

    def new_records(
        self, markers: Sequence[str], locate: Callable[[], Path | None], moved: bool = False
    ) -> Iterator[dict[str, Any]]:
        """The records added since the last look that hold one of the markers, in any case.

        A transcript begins with the first turn, and has `moved` when its conversation is cleared.
        """
        yield from self._marked_records(markers)
        if moved or not self.path:
            self.path, self.offset = str(locate() or ""), 0
            yield from self._marked_records(markers)

    def progress(self, trail: Trail) -> Progress:
        stage, reason = Stage(self.stage), self.reason
        if stage is Stage.ABSENT and "sent_at" in trail:
            stage = Stage.WAITING
            if time.time() - trail["sent_at"] > WRITING_DELAY:
                stage, reason = Stage.CANNOT_TELL, "its tool has kept no record of the ask"
        return Progress(stage, {**trail, **asdict(self)}, reason, self.reply)

    def _marked_records(self, markers: Sequence[str]) -> Iterator[dict[str, Any]]:
        if not self.path:
            return
        wanted = [marker.lower().encode() for marker in markers]
        with open(self.path, "rb", buffering=1 << 18) as file:
            for line in self._new_lines(file):
                lowered = line.lower()
                if any(marker in lowered for marker in wanted) and (record := _parse(line)):
                    yield record

    def _new_lines(self, file: BinaryIO) -> Iterator[bytes]:
        if os.fstat(file.fileno()).st_size < self.offset:
            self.offset = 0
        stop = file.seek(self.offset) + MOST_PER_LOOK
        while self.offset < stop:
            line = file.readline(LONGEST_RECORD)
            # Without its line end, a record is still being written, or too long to matter.
            if not line.endswith(b"\n") and len(line) < LONGEST_RECORD:
                return
            self.offset += len(line)
            yield line


def texts(content: Any) -> str:
    """The words in a message's content, which is text or a list of blocks."""
    parts = [dig(block, "text") for block in content] if isinstance(content, list) else [content]
    return "\n".join(part for part in parts if isinstance(part, str))


def dig(value: Any, *keys: str) -> Any:
    """A nested value, or None where the record has another shape."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None
