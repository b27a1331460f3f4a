"""Running any command as a session."""

import os

import click


# Everything from the command's name on is the command's own, with or without `--`.
@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--name", metavar="NAME", help="The session's name; otherwise its folder's.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(name: str | None, command: tuple[str, ...]) -> None:
    """Run a command as a session, with its orphans counted exactly.

    The terminal, signals and the exit status pass through.
    """
    from kairos_cli.wrapper import stand_in_for
    from kairos_core.agents.kairos_run import SESSION_VARIABLE
    from kairos_core.orphans import adopt_orphans
    from kairos_exporter.system import native_processes
    from kairos_exporter.tracking.identity import id_of_process

    # Nothing is registered: the exporter knows this process, and the name, by its command line.
    system = native_processes()
    if status := system.status(os.getpid()):
        os.environ[SESSION_VARIABLE] = id_of_process(system, os.getpid(), status.start)
    adopt_orphans()
    stand_in_for(command)
