"""What Kairos needs of a service manager."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from kairos_core.errors import KairosError
from kairos_core.subprocesses import CannotStartError, run_command

TIMEOUT_SECONDS = 60


class Manager(Protocol):
    @property
    def path(self) -> Path:
        """Where it looks for the definition."""

    @property
    def advice(self) -> str:
        """What to know after installing."""

    def definition(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes: ...

    def start(self) -> None:
        """Now and at every login, in place of any earlier definition."""

    def stop(self) -> None: ...


def control(*command: str, must_work: bool = True) -> bool:
    try:
        finished = run_command(command, timeout=TIMEOUT_SECONDS, merge_errors=True)
    except CannotStartError:
        raise KairosError(
            f"{command[0]} is not here; have this machine's own supervisor run `kairos up`"
        ) from None
    if must_work and not finished.ok:
        raise KairosError(f"`{' '.join(command)}` {finished.ending}: {finished.output.strip()}")
    return finished.ok
