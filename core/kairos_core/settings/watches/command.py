"""`type: command`"""

from typing import ClassVar, Literal

from pydantic import Field

from kairos_core.alerts import Severity
from kairos_core.expressions.tree import Kind
from kairos_core.settings.fields import Duration, FullPath, ShellCommand
from kairos_core.settings.watches.base import Variable, Watch
from kairos_core.units import WEEK


class CommandWatch(Watch):
    VARIABLES: ClassVar = {
        "failed": Variable(Kind.FLAG, "command", "1 if the command's exit status is not 0.", True),
        "exit_status": Variable(Kind.NUMBER, "command", "The command's exit status.", True),
        "consecutive_failures": Variable(Kind.NUMBER, "command", "Failures in a row.", True),
        "value": Variable(Kind.NUMBER, "command", "The number on the command's last line."),
        "usual": Variable(Kind.NUMBER, "command", "The median of the command's earlier numbers."),
        "times_usual": Variable(Kind.NUMBER, "command", "The number, divided by its usual."),
        "output": Variable(Kind.TEXT, "command", "What the command printed.", True),
    }
    SEVERITIES: ClassVar = {"command": Severity.HIGH}
    DEFAULT_ALERT_ON: ClassVar = ("failed",)

    type: Literal["command"]
    command: ShellCommand = Field(description="Run with /bin/sh.")
    path: FullPath | None = Field(None, description="The folder it runs in; else the home folder.")
    usual_over: Duration = Field(WEEK, gt=0, description="How far back its usual reaches.")
    usual_after: int = Field(12, ge=1, le=1000, description="The numbers needed for a usual.")
