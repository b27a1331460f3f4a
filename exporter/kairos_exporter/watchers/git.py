"""Work left in a repository, and what became of the commit that was pushed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from kairos_core.errors import KairosError, UnavailableError
from kairos_core.excerpts import excerpt
from kairos_core.git import Repo, RepoState
from kairos_core.readings import Finding, Reading
from kairos_core.settings.watches.git import GitWatch
from kairos_core.text import printable
from kairos_core.units import count_of
from kairos_exporter.watchers.github import GitHub
from kairos_exporter.watchers.github_checks import GitHubProject, project_of
from kairos_exporter.watchers.watcher import Watcher, some_of


@dataclass
class _Found:
    values: dict[str, float] = field(default_factory=dict)
    findings: dict[str, Finding] = field(default_factory=dict)
    phrases: list[str] = field(default_factory=list)
    caveat: str = ""


class GitWatcher(Watcher[GitWatch]):
    def look(self) -> Sequence[Reading]:
        if not self.path.is_dir():
            raise KairosError(f"{self.path} is not a folder; correct the watch's `path`")
        repo = Repo(self.path, self.watch.timeout)
        state, found, failure = repo.state(), _Found(), None
        self._look_at_work(repo, state, found)
        try:
            if self.watch.uses("deploy_failures", "failing_pull_requests"):
                self._look_at_pushed(repo, state, found)
        except KairosError as error:
            failure = error
        reading = self.reading(
            values=found.values,
            findings=found.findings,
            summary=", ".join(found.phrases) or "clean",
            caveat=found.caveat,
            failure=str(failure or ""),
            failure_may_pass=isinstance(failure, UnavailableError),
        )
        return [reading]

    def _look_at_work(self, repo: Repo, state: RepoState, found: _Found) -> None:
        files, unpushed = state.uncommitted, state.unpushed
        if unpushed and not state.upstream and not repo.git("remote"):
            unpushed = 0
            if self.watch.uses("unpushed_commits"):
                found.caveat = "it has no remote, so no commit counts as unpushed; add one"
        found.values |= {"uncommitted_changes": len(files), "unpushed_commits": unpushed}
        found.phrases += [count_of(len(files), "uncommitted file")] if files else []
        found.phrases += [count_of(unpushed, "unpushed commit")] if unpushed else []
        idle = self.around.gaps.watched_since(state.last_worked_at or 0)
        # A file dated in the future would otherwise be "just edited" for ever.
        if (state.last_worked_at or 0) > self.around.clock.now() + self.watch.interval:
            idle = self.watch.idle_after
        branch = printable(state.branch) or "a detached head"
        found.findings["git"] = Finding(
            f"{self.name}: {' and '.join(found.phrases) or 'nothing to commit or push'}",
            f"In {self.path}, on {branch}" + (f": {some_of(files)}." if files else "."),
            "Commit and push what you want to keep.",
            {
                "branch": state.branch,
                "files": some_of(files),
                "uncommitted": str(len(files)),
                "unpushed": str(unpushed),
            },
            premature=idle < self.watch.idle_after,
        )

    def _look_at_pushed(self, repo: Repo, state: RepoState, found: _Found) -> None:
        remote, commit = _pushed_commit(repo, state)
        by_github = self.watch.uses("deploy_failures") and not self.watch.command
        if self.watch.uses("deploy_failures") and self.watch.command:
            finished = self.run(
                self.watch.command,
                cwd=self.path,
                env=os.environ | {"KAIROS_COMMIT": commit, "KAIROS_BRANCH": state.branch},
                merge_errors=True,
            )
            failed = [] if finished.ok else [excerpt(finished.output) or f"it {finished.ending}"]
            self._note_deploy(found, commit, failed, "")
        if not by_github and not self.watch.uses("failing_pull_requests"):
            return
        address = repo.git("config", "--get", f"remote.{remote}.url", check=False).strip()
        name = project_of(address, self.watch.github)
        if name is None:
            found.caveat = "its remote is not on GitHub, so deploys go unwatched; set `command`"
            return
        project = GitHubProject(GitHub.shared(self.watch, self.around), name, self.watch.github)
        if by_github and not commit:
            self._note_deploy(found, commit, [], "")
        # While checks are still running, a failure before them is neither confirmed nor mended.
        elif by_github and ((checks := project.checks(commit)).failed or not checks.pending):
            self._note_deploy(found, commit, checks.failed, checks.url)
        if self.watch.uses("failing_pull_requests"):
            failing = project.failing_pull_requests()
            found.values["failing_pull_requests"] = len(failing)
            phrase = count_of(len(failing), "failing pull request")
            found.phrases += [phrase] if failing else []
            found.findings["pull_request_failure"] = Finding(
                f"{self.name}: {phrase}", f"{some_of(failing)}.", fields={"error": some_of(failing)}
            )

    def _note_deploy(self, found: _Found, commit: str, failed: Sequence[str], url: str) -> None:
        found.values["deploy_failures"] = len(failed)
        found.phrases += [count_of(len(failed), "failed check")] if failed else []
        found.findings["deploy_failure"] = Finding(
            f"{self.name}: the deploy or a check failed",
            f"Commit {commit[:7] or 'unknown'} of {self.path}: {some_of(failed)}",
            f"See {url}" if url else "",
            {"commit": commit, "error": some_of(failed), "url": url},
        )


def _pushed_commit(repo: Repo, state: RepoState) -> tuple[str, str]:
    """The remote, and the commit that it last had of this branch; failing that, of its default."""
    remote = state.upstream.partition("/")[0] if "/" in state.upstream else "origin"
    wanted = [
        f"refs/remotes/{name}"
        for name in (f"{remote}/{state.branch}", state.upstream, f"{remote}/HEAD")
        if name and not name.endswith("/")
    ]
    listed = repo.git("for-each-ref", "--format=%(refname) %(objectname)", *wanted)
    commits = dict(line.rsplit(" ", 1) for line in listed.split("\n") if line)
    return remote, next((commits[name] for name in wanted if name in commits), "")
