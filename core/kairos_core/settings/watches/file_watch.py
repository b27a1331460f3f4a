"""`type: file_watch`"""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from kairos_core.alerts import Severity
from kairos_core.excerpts import ERROR_PATTERN
from kairos_core.expressions.tree import Kind
from kairos_core.settings.fields import Duration, Pattern, ShellCommand
from kairos_core.settings.watches.base import PathWatch, Texts, Variable
from kairos_core.units import MINUTE

IGNORED = (".git", "node_modules", ".venv", "venv", "__pycache__", ".*cache", ".next", "target")


def _with_one_message(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("expected true, false or a list of keys, like [title, date]") from None


class FileWatch(PathWatch):
    VARIABLES: ClassVar = {
        "build_error": Variable(
            Kind.FLAG, "build_error", "1 while the check, a log or front matter has errors.", True
        ),
        "changes": Variable(Kind.NUMBER, "file_change", "Files changed since the last look.", True),
    }
    SEVERITIES: ClassVar = {"build_error": Severity.HIGH, "file_change": Severity.MEDIUM}
    DEFAULT_ALERT_ON: ClassVar = ("build_error",)

    type: Literal["file_watch"]
    command: ShellCommand | None = Field(None, description="A check, run there after a change.")
    timeout: Duration = Field(10 * MINUTE, ge=0.1, le=86400, description="For the check.")
    ignore: Texts = Field(IGNORED, description="Names of files and folders to pass over.")
    logs: Texts = Field(("*.log",), description="The logs that are read when there is no check.")
    error_pattern: Pattern = Field(ERROR_PATTERN, description="A log's line that is an error.")
    success_pattern: Pattern | None = Field(
        None, description="Only a line that matches ends an error; else any later output does."
    )
    front_matter: Annotated[
        bool | Texts, Field(union_mode="left_to_right"), WrapValidator(_with_one_message)
    ] = Field(
        False, description="Check Markdown front matter: true, or the keys that it must have."
    )
