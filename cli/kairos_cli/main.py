"""The `kairos` command's subcommands, by name."""

import sys
from importlib import import_module
from pathlib import Path

import click

from kairos_cli.options import config_option
from kairos_cli.output import print_error
from kairos_core.errors import KairosError
from kairos_core.text import suggestion

# By the heading that `--help` shows them under: each command, and its module in `commands`.
SECTIONS = {
    "Start": {
        "up": "up",
        "demo": "demo",
        "open": "open",
        "doctor": "doctor",
        "service": "service",
    },
    "Sessions": {
        "sessions": "sessions",
        "top": "top",
        "run": "run",
        "explain": "explain",
        "leftovers": "leftovers",
        "stop": "signals",
        "pause": "signals",
        "resume": "signals",
    },
    "Asks": {
        "asks": "asks",
        "ask": "asks",
        "inbox": "asks",
        "reply": "asks",
        "connect": "connect",
        "disconnect": "connect",
    },
    "Alerts": {
        "alerts": "alerts",
        "ack": "alerts",
        "mute": "alerts",
        "summary": "notify",
        "notify": "notify",
    },
    "Jobs and workflows": {"job": "job", "workflow": "workflow"},
    "Settings and history": {
        "check": "check",
        "config": "config",
        "export": "traces",
        "replay": "traces",
    },
    "One part alone": {"exporter": "up", "rules": "up", "responder": "up"},
}
MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in MODULES:
            ctx.fail(f"no command is called {cmd_name!r}; {suggestion(cmd_name, MODULES)}")
        module = import_module(f"kairos_cli.commands.{MODULES[cmd_name]}")
        commands = (item for item in vars(module).values() if isinstance(item, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{n:10}", self.get_command(ctx, n).get_short_help_str(80)) for n in names]
                )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kairos-monitor", prog_name="kairos")
@config_option
@click.pass_context
def kairos(context: click.Context, config: Path | None) -> None:
    """Watches coding-agent sessions, and asks the one that hurts the machine to clean up."""
    context.obj = config


def run_command() -> None:
    try:
        kairos(prog_name="kairos")
    except KairosError as error:
        print_error(error)
        sys.exit(error.exit_status)
