"""Which statuses and checks failed, of a commit or of the open pull requests."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import quote

from kairos_core.settings.watches.git import GitHubSettings
from kairos_exporter.watchers.github import GitHub, site_of

_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?([^:/]+)(?::\d+/|[:/])/?([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
# With `-work` and the like, as accounts are told apart in ssh's configuration.
_PUBLIC_HOST = re.compile(r"(?:(?:www|ssh)\.)?github\.com(?:-\w+)?")
# A cancelled check was most often overtaken by a newer push.
_FAILED = ("failure", "error", "timed_out", "startup_failure", "action_required")


@dataclass(frozen=True)
class Checks:
    failed: list[str]
    pending: bool
    # Of the first that failed.
    url: str


@dataclass(frozen=True)
class _Check:
    name: str
    outcome: str
    url: str
    # Only check runs have these. The times are in UTC, and so sort as text.
    app: str = ""
    started_at: str = ""
    completed_at: str = ""


@dataclass(frozen=True)
class _PullRequest:
    number: int
    author: str
    commit: str


def project_of(remote: str, settings: GitHubSettings) -> str | None:
    """OWNER/NAME, if the remote's address is on this GitHub."""
    if settings.repo:
        return settings.repo
    if match := _REMOTE.fullmatch(remote):
        host, site = match[1].lower(), site_of(settings.api).lower().partition(":")[0]
        if _PUBLIC_HOST.fullmatch(host) if site == "github.com" else host == site:
            return match[2]
    return None


class GitHubProject:
    def __init__(self, github: GitHub, name: str, settings: GitHubSettings) -> None:
        self._github = github
        self._path = f"/repos/{name}"
        self._settings = settings

    def checks(self, commit: str) -> Checks:
        # Hosts such as Vercel post statuses, Actions posts check runs, and neither list has both.
        path = f"{self._path}/commits/{quote(commit, safe='')}"
        found = [
            *self._github.items(f"{path}/status?per_page=100", _statuses),
            *_standing([*self._github.items(f"{path}/check-runs?per_page=100", _check_runs)]),
        ]
        failed = [check for check in found if check.outcome in _FAILED]
        return Checks(
            [check.name for check in failed],
            any(check.outcome == "pending" for check in found),
            failed[0].url if failed else "",
        )

    def failing_pull_requests(self) -> list[str]:
        path = f"{self._path}/pulls?state=open&sort=updated&direction=desc&per_page=100"
        author = (self._settings.author or "").lower()
        wanted = (p for p in self._github.items(path, _pull_requests) if author in ("", p.author))
        return [
            f"#{pull.number} ({failed[0]})"
            for pull in islice(wanted, self._settings.pull_requests)
            if (failed := self.checks(pull.commit).failed)
        ]


def _standing(runs: list[_Check]) -> list[_Check]:
    """Without the runs that a later success has made good.

    A workflow that is started again on the same commit, by hand or by its schedule, adds runs
    beside the old ones. Runs of one name that overlap in time are those of different workflows.
    """
    by_start = sorted(runs, key=lambda run: run.started_at)
    passed = {(run.app, run.name): run.started_at for run in by_start if run.outcome == "success"}
    return [run for run in runs if not "" < run.completed_at < passed.get((run.app, run.name), "")]


def _statuses(page: Any) -> list[_Check]:
    # The page's own `state` is no use: it says "pending" for a commit with no statuses at all.
    return [
        _Check(
            ": ".join(filter(None, (status["context"], status.get("description")))),
            _text(status["state"]),
            _text(status.get("target_url")),
        )
        for status in page["statuses"]
    ]


def _check_runs(page: Any) -> list[_Check]:
    return [
        _Check(
            _text(run["name"]),
            _text(run["conclusion"]) or "pending",
            _text(run.get("html_url")),
            str((run.get("app") or {}).get("id")),
            _text(run.get("started_at")),
            _text(run.get("completed_at")),
        )
        for run in page["check_runs"]
    ]


def _pull_requests(page: Any) -> list[_PullRequest]:
    return [
        _PullRequest(
            pull["number"],
            (pull["user"] or {}).get("login", "").lower(),
            _text(pull["head"]["sha"]),
        )
        for pull in page
        if not pull.get("draft")
    ]


def _text(value: object) -> str:
    if not isinstance(value, str | None):
        raise TypeError
    return value or ""
