"""Running a scheduled job, and reporting how it ended."""

import click

from kairos_cli.options import with_home
from kairos_cli.output import print_line
from kairos_core.home import Home


@click.command()
@click.option("--schedule", metavar="CRON", help="Its schedule, to notice missed runs.")
@click.option("--forget", is_flag=True, help="Drop a job that runs no more, and its alert.")
@click.argument("name")
@click.argument("command", nargs=-1, type=click.UNPROCESSED)
@with_home
def job(
    home: Home, name: str, command: tuple[str, ...], schedule: str | None, forget: bool
) -> None:
    """Run a scheduled job, and report how it ended.

    Its output and exit status pass through, and the report is kept while Kairos is down.

    \b
    In a crontab:
      0 3 * * * kairos job backup --schedule '0 3 * * *' -- ~/bin/backup
    """
    from kairos_cli.job_run import run_job
    from kairos_core.jobs import JobReports, job_name

    if forget == bool(command):
        raise click.UsageError("write `kairos job NAME -- COMMAND` or `kairos job --forget NAME`")
    if forget:
        JobReports(home).forget(name)
        print_line(f"Forgot the job {name}.")
    else:
        run_job(JobReports(home), job_name(name), schedule, command)
