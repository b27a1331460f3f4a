"""What the commands that list, stop and remove leftovers share."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from typing import Protocol, TypeVar

import click

from kairos_cli.output import print_table
from kairos_core.errors import NotFoundError, RefusedError, UnavailableError
from kairos_core.home import Home
from kairos_core.parts import Inspector
from kairos_core.text import printable, suggestion


class _OfSession(Protocol):
    @property
    def session(self) -> str: ...

    @property
    def name(self) -> str: ...


T = TypeVar("T")
Left = TypeVar("Left", bound=_OfSession)


def inspect(home: Home, look: Callable[[Inspector], T]) -> T:
    """Asks the daemon, which remembers who started what. Without one, looks for itself."""
    from kairos_core.remote.inspector import RemoteInspector

    try:
        return look(RemoteInspector(home))
    except UnavailableError:
        from kairos_core.clock import Clock
        from kairos_core.settings.store import load_settings
        from kairos_exporter.inspection.inspector import LocalInspector
        from kairos_exporter.sampler import Sampler

        settings = load_settings(home)
        sampler = Sampler(home, lambda: settings, Clock(), read_only=True)
        sampler.sample()
        return look(LocalInspector(sampler, lambda: settings))


def left_by(session: str | None, everything: Sequence[Left]) -> list[Left]:
    """Those of the ended sessions with this id or name; with none given, all."""
    if session is None:
        return list(everything)
    if found := [each for each in everything if session in (each.session, each.name)]:
        return found
    mend = suggestion(session, dict.fromkeys(each.name for each in everything))
    raise NotFoundError(f"no ended session called {printable(session)!r} left any; {mend}")


def get_consent(
    header: Sequence[str], rows: Iterable[Sequence[object]], question: str, yes: bool, as_json: bool
) -> None:
    """Shows exactly what will be touched, and returns only on a yes."""
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        print_table(header, rows, "")
        try:
            agreed = yes or click.confirm(question)
        except click.Abort:
            click.echo()
            agreed = False
    if not agreed:
        raise RefusedError("nothing was done; answer y, or pass --yes in a script")
