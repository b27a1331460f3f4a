"""Running any command as a session."""

import click


# Everything from the command's name on is the command's own, with or without `--`.
@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--name", metavar="NAME", help="The session's name; otherwise its folder's.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(name: str | None, command: tuple[str, ...]) -> None:
    """Run a command as a session, with its orphans counted exactly.

    The terminal, signals and the exit status pass through.
    """
    # The exporter reads the name from this process's command line.
    from kairos_cli.wrapper import run_as_session

    run_as_session(command)
