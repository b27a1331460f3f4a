"""The options that commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from kairos_core.home import Home

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A settings file in place of kairos.yaml.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")


def with_home(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `home`, with `--config` taken from before or after the command's name."""

    @config_option
    @wraps(command)
    def run(config: Path | None, **options: Any) -> None:
        command(home=Home.find(config or click.get_current_context().find_root().obj), **options)

    return run
