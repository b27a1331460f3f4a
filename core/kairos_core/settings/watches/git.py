"""`type: git`"""

from typing import ClassVar, Literal

from pydantic import Field, SecretStr

from kairos_core.alerts import Severity
from kairos_core.expressions.tree import Kind
from kairos_core.settings.channels import WebAddress
from kairos_core.settings.fields import Duration, Section, ShellCommand
from kairos_core.settings.watches.base import PathWatch, Variable
from kairos_core.units import HOUR, MINUTE

GITHUB_API = "https://api.github.com"


class GitHubSettings(Section):
    api: WebAddress = Field(GITHUB_API, description="For GitHub Enterprise, https://HOST/api/v3.")
    token: SecretStr | None = Field(
        None, description="Else GH_TOKEN or GITHUB_TOKEN, else what `gh auth token` prints."
    )
    repo: str | None = Field(
        None, pattern=r"^[\w.-]+/[\w.-]+$", description="OWNER/NAME, if the remote does not say."
    )
    author: str | None = Field(None, description="Only this user's pull requests count.")
    pull_requests: int = Field(
        20, ge=1, le=200, description="How many of the last updated pull requests are checked."
    )


class GitWatch(PathWatch):
    VARIABLES: ClassVar = {
        "deploy_failures": Variable(
            Kind.NUMBER, "deploy_failure", "Failed statuses and checks of the pushed commit.", True
        ),
        "failing_pull_requests": Variable(
            Kind.NUMBER, "pull_request_failure", "Open pull requests with a failed check.", True
        ),
        "uncommitted_changes": Variable(Kind.NUMBER, "git", "Changed and untracked files.", True),
        "unpushed_commits": Variable(Kind.NUMBER, "git", "Commits that no remote has.", True),
    }
    SEVERITIES: ClassVar = {
        "git": Severity.MEDIUM,
        "deploy_failure": Severity.HIGH,
        "pull_request_failure": Severity.MEDIUM,
    }
    DEFAULT_ALERT_ON: ClassVar = ("uncommitted_changes", "unpushed_commits")

    type: Literal["git"]
    cool_down: Duration | None = Field(6 * HOUR, description="Before you are told of it again.")
    idle_after: Duration = Field(
        30 * MINUTE, description="Work counts as left once nothing was edited for this long."
    )
    command: ShellCommand | None = Field(
        None, description="Fails if the deploy of $KAIROS_COMMIT did; used in place of GitHub."
    )
    github: GitHubSettings = Field(default_factory=GitHubSettings)
