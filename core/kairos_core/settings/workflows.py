"""The limits on workflow runs."""

from pydantic import Field

from kairos_core.settings.fields import Duration, OutputSize, Section
from kairos_core.units import DAY, HOUR, MINUTE


class WorkflowSettings(Section):
    shell_timeout: Duration = Field(
        10 * MINUTE, gt=0, description="For a `shell` step that sets no timeout."
    )
    agent_timeout: Duration = Field(
        15 * MINUTE, gt=0, description="For each task of an `agent-task` step that sets none."
    )
    wait_timeout: Duration = Field(
        HOUR, gt=0, description="For a `wait` with `until` that sets none."
    )
    output_limit: OutputSize = Field(
        64_000, description="How much of the end of a step's output is kept."
    )
    daily_agent_tasks: int = Field(
        30, ge=0, description="The most agent tasks that workflows start in 24 hours."
    )
    max_running: int = Field(
        8, ge=1, le=100, description="The most runs in a step at once. Waiting runs do not count."
    )
    max_queued: int = Field(
        1000, ge=0, description="The most runs of one workflow that wait for their turn."
    )
    keep_for: Duration = Field(30 * DAY, gt=0, description="How long a run is kept after its end.")
    keep_runs: int = Field(200, ge=1, description="The most ended runs kept for each workflow.")
