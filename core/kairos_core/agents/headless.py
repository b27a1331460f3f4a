"""Running an agent tool on one task, with nobody at the keyboard."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

UNREADABLE = (AttributeError, LookupError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class Answer:
    text: str
    # In US dollars, where the tool says.
    cost: float | None = None
    # The tool's own word that the task failed; some give it and still exit with 0.
    failed: bool = False


class Headless:
    """A tool's headless mode. The prompt goes to its standard input."""

    program: str
    flags: Sequence[str]
    # Keeps the tool from changing anything, unless the agent's `permissions` replace it.
    cautious: Sequence[str]
    cautious_variables: ClassVar[Mapping[str, str]] = {}

    def command(self, program: str) -> list[str]:
        return [program, *self.flags]

    def read(self, output: str) -> Answer:
        """Raises one of `UNREADABLE` at output that holds no answer."""
        raise NotImplementedError


def events(output: str, kind: str) -> Iterator[dict[str, Any]]:
    """The JSON lines of one type. A tool may print warnings between them."""
    for line in output.split("\n"):
        with suppress(ValueError):
            event = json.loads(line)
            if isinstance(event, dict) and event.get("type") == kind:
                yield event
