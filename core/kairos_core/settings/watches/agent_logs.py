"""`type: agent_logs`"""

from typing import ClassVar, Literal

from pydantic import Field

from kairos_core.alerts import Severity
from kairos_core.expressions.tree import Kind
from kairos_core.settings.fields import Pattern
from kairos_core.settings.watches.base import PathWatch, Texts, Variable


class AgentLogsWatch(PathWatch):
    VARIABLES: ClassVar = {
        "no_new_entries": Variable(Kind.DURATION, "stale_log", "Time since a log's last entry."),
        "new_entries": Variable(Kind.NUMBER, "log_entries", "Entries since the last look.", True),
    }
    SEVERITIES: ClassVar = {"stale_log": Severity.MEDIUM, "log_entries": Severity.MEDIUM}
    DEFAULT_ALERT_ON: ClassVar = ("no_new_entries > 6h",)

    type: Literal["agent_logs"]
    entry_pattern: Pattern | None = Field(
        None, description="Only lines that match are entries; else every line with text."
    )
    logs: Texts = Field(
        ("*.log", "*.jsonl", "*.md", "*.txt"), description="The logs, when the path is a folder."
    )
    session: str | None = Field(None, description="The session or project that writes the log.")
    busy_cores: float = Field(0.1, gt=0, description="The CPU use at which a session is busy.")
