"""The processes that the arguments of `stop`, `pause` and `resume` name."""

import os
from collections.abc import Sequence
from dataclasses import replace

from kairos_cli.clearing import inspect, left_by
from kairos_core.agents.processes import ancestors
from kairos_core.errors import BadInputError, NotFoundError
from kairos_core.home import Home
from kairos_core.signals import Target
from kairos_core.text import printable, suggestion


def select_targets(
    home: Home, session: str | None, command: str | None, leftovers: bool
) -> list[Target]:
    if leftovers:
        targets = left_by(session, inspect(home, lambda inspector: inspector.targets()))
    elif session:
        targets = list(inspect(home, lambda inspector: inspector.targets(session)))
    else:
        raise BadInputError("name a session (see `kairos sessions`), or pass --leftovers")
    # By age, so that a parent is signalled before it can replace a child.
    targets.sort(key=lambda target: (target.start, target.pid))
    return _spare_own_line(_of_command(targets, command) if command else targets)


def _of_command(targets: Sequence[Target], command: str) -> list[Target]:
    """`targets` has parents before their children."""
    chosen: dict[int, Target] = {}
    for target in targets:
        if command in (target.command, str(target.pid)) or target.parent in chosen:
            chosen[target.pid] = target
    if not chosen:
        mend = suggestion(command, dict.fromkeys(target.command for target in targets))
        raise NotFoundError(f"that session runs nothing called {printable(command)!r}; {mend}")
    return list(chosen.values())


def _spare_own_line(targets: Sequence[Target]) -> list[Target]:
    line = {os.getpid(), *ancestors(os.getpid())}
    return [replace(t, spared="it runs this command") if t.pid in line else t for t in targets]
