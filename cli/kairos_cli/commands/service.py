"""`kairos service install` and `uninstall`."""

import os
import sys
import time
from typing import TYPE_CHECKING

import click

from kairos_cli.options import with_home
from kairos_cli.output import print_line
from kairos_core.errors import KairosError
from kairos_core.files import write_whole
from kairos_core.home import Home
from kairos_core.running import find_running

if TYPE_CHECKING:
    from kairos_cli.service.manager import Manager

START_SECONDS = 20
# Where programs and files are. Nothing else is copied, since a shell's environment holds secrets.
PASSED_ON = (
    "PATH",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
)


@click.group()
def service() -> None:
    """Start Kairos at login, and restart it if it dies."""


@service.command()
@click.option("--dry-run", is_flag=True, help="Print the definition, and install nothing.")
@with_home
def install(home: Home, dry_run: bool) -> None:
    """Install and start a systemd user unit, or a launchd agent on macOS."""
    from kairos_core.settings.store import load_settings

    load_settings(home)
    manager = _manager()
    # -P: a file in the folder where the service starts must not stand in for a module.
    command = [sys.executable, "-P", "-m", "kairos_cli", "up"]
    if home.named_settings:
        command += ["--config", str(home.named_settings)]
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    if os.environ.get("KAIROS_HOME"):
        environment["KAIROS_HOME"] = str(home.state)
    definition = manager.definition(command, environment)
    if dry_run:
        click.echo(definition, nl=False)
        return
    was_installed = manager.path.exists()
    if not was_installed and (running := find_running(home)):
        raise KairosError(f"Kairos is already running (pid {running.pid}); stop it, then install")
    manager.path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(manager.path, definition, 0o644)
    try:
        manager.start()
    except KairosError:
        if not was_installed:
            manager.path.unlink()
        raise
    print_line(f"Installed {manager.path}")
    print_line(f"Kairos is running at {_await_start(home)}, and starts at every login.")
    print_line(manager.advice)


@service.command()
@with_home
def uninstall(home: Home) -> None:
    """Stop the service and remove it. Settings and history stay."""
    from kairos_core.pauses import describe_pauses, still_paused

    manager = _manager()
    if manager.path.exists():
        manager.stop()
        manager.path.unlink()
        print_line(f"Stopped Kairos and removed {manager.path}. Its data stays in {home.state}.")
    else:
        print_line("The service is not installed.")
    if paused := describe_pauses(still_paused(home)):
        print_line(paused, bold=True)


def _manager() -> "Manager":
    from kairos_cli.service.launchd import Launchd
    from kairos_cli.service.systemd import Systemd

    return Launchd() if sys.platform == "darwin" else Systemd()


def _await_start(home: Home) -> str:
    deadline = time.monotonic() + START_SECONDS
    while (running := find_running(home)) is None:
        if time.monotonic() > deadline:
            raise KairosError("the service is installed but did not start; `kairos up` shows why")
        time.sleep(0.1)
    return running.url
