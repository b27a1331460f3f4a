"""Starting Kairos, whole or one part at a time."""

from collections.abc import Sequence

import click

from kairos_cli.options import with_home
from kairos_core.home import Home
from kairos_core.running import PARTS

observe_option = click.option(
    "--observe", is_flag=True, help="Show what would be sent and done, and do none of it."
)


@click.command()
@observe_option
@with_home
def up(home: Home, observe: bool) -> None:
    """Watch this machine until stopped."""
    _serve(home, PARTS, observe)


@click.command()
@with_home
def exporter(home: Home) -> None:
    """Measure sessions and serve /metrics."""
    _serve(home, ["exporter"])


@click.command()
@with_home
def rules(home: Home) -> None:
    """Record the exporter's metrics and judge them."""
    _serve(home, ["rules"])


@click.command()
@observe_option
@with_home
def responder(home: Home, observe: bool) -> None:
    """Take alerts, ask sessions and tell the human."""
    _serve(home, ["responder"], observe)


def _serve(home: Home, parts: Sequence[str], observe: bool = False) -> None:
    import pickle

    from kairos_cli.daemon.launch import prepare
    from kairos_cli.daemon.master import become_master

    become_master(pickle.dumps(prepare(home, parts, observe)))
