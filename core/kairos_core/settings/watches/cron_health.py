"""`type: cron_health`"""

from functools import cached_property
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from kairos_core.alerts import Severity
from kairos_core.expressions.tree import Kind
from kairos_core.jobs import MAX_JOBS
from kairos_core.schedules import parse_schedule
from kairos_core.settings.fields import Duration
from kairos_core.settings.watches.base import Condition, Texts, Variable, Watch
from kairos_core.units import HOUR, MINUTE

CronSchedule = Annotated[str, AfterValidator(lambda text: parse_schedule(text).text)]


class CronHealthWatch(Watch):
    VARIABLES: ClassVar = {
        "consecutive_failures": Variable(Kind.NUMBER, "cron_failure", "Failures in a row.", True),
        "missed_runs": Variable(
            Kind.NUMBER, "cron_failure", "Scheduled runs not heard of since the last one.", True
        ),
        "running_for": Variable(
            Kind.DURATION, "cron_failure", "How long a job that has not ended has been running."
        ),
    }
    SEVERITIES: ClassVar = {"cron_failure": Severity.HIGH}
    DEFAULT_ALERT_ON: ClassVar = ()

    type: Literal["cron_health"]
    jobs: Texts = Field(("*",), description="The names of its jobs; * stands for any text.")
    schedules: dict[str, CronSchedule] = Field(
        default_factory=dict, max_length=MAX_JOBS, description="Cron schedules, by job name."
    )
    grace: Duration = Field(15 * MINUTE, description="How late a run may be.")
    longest_run: Duration = Field(
        6 * HOUR, description="A run that started and has not ended by then counts as missed."
    )
    openclaw: bool = Field(True, description="Read OpenClaw's jobs too, if it is installed.")
    pattern_days: int = Field(
        3, ge=2, le=7, description="Days of a week with a failure in the same hours, for advice."
    )

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        given = [condition for text in self.alert_on for condition in self.parse(text)]
        # Whoever gives a job a schedule wants to hear of missed runs, without having to say so.
        if not any("missed_runs" in condition.expression.names for condition in given):
            given += self.parse("missed_runs")
        return (*given, *(() if self.alert_on else self.parse("consecutive_failures > 2")))
