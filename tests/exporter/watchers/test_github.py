import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.errors import UnavailableError
from kairos_core.settings.watches.git import GitHubSettings, GitWatch
from kairos_exporter.watchers.fetching import Answer
from kairos_exporter.watchers.github import GitHub
from kairos_exporter.watchers.github_checks import GitHubProject, project_of
from tests.support.clock import FakeClock
from tests.support.mock_github import MockGitHub
from tests.support.repos import git, make_repo, write
from tests.support.watching import types


@pytest.fixture
def github():
    with MockGitHub() as server:
        yield server


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
        folder = make_repo(tmp_path_factory.mktemp("repos") / "site")
        git(folder, "remote", "set-url", "origin", "git@127.0.0.1:acme/site.git")
    return folder


@pytest.fixture
def head(repo):
    return git(repo, "rev-parse", "HEAD")


@pytest.fixture
def watch_site(watch, repo, github):
    def start(alert_on="deploy_failures", **settings):
        return watch(
            type="git", path=repo, alert_on=alert_on, github={"api": github.url} | settings
        )

    return start


def run(conclusion, name="tests"):
    return {"name": name, "conclusion": conclusion, "html_url": "https://example.org/run"}


def test_a_failed_status_fires_until_a_new_run_has_passed(watch_site, github, head):
    watching = watch_site()
    assert watching.look() == []
    github.statuses[head] = [{"context": "Vercel", "state": "error", "description": "No build"}]
    [alert] = watching.look()
    assert alert.annotations["error"] == "Vercel: No build"
    assert (alert.annotations["commit"], alert.severity) == (head, "high")
    github.statuses[head][0]["state"] = "pending"
    assert types(watching.look()) == ["deploy_failure"]
    github.statuses[head][0]["state"] = "success"
    assert watching.look() == []


def test_a_failed_check_on_a_later_page_is_found(watch_site, github, head):
    harmless = [run(outcome) for outcome in ("success", "skipped", "cancelled", "neutral", None)]
    github.check_runs[head] = [*harmless * 50, run("timed_out", "lint")]
    [alert] = watch_site().look()
    assert alert.annotations["error"] == "lint"


def test_what_has_not_changed_is_asked_for_conditionally(watch_site, github, head):
    github.check_runs[head] = [run("failure")]
    watching = watch_site()
    watching.look()
    assert types(watching.look()) == ["deploy_failure"]
    assert github.answered == [200, 200, 304, 304]


def test_open_pull_requests_with_failed_checks_are_named(watch_site, github):
    def pull(number, login="me", draft=False):
        github.check_runs[f"c{number}"] = [run("failure" if number > 1 else "success")]
        head = {"sha": f"c{number}"}
        return {"number": number, "user": {"login": login}, "draft": draft, "head": head}

    github.pulls = [pull(1), pull(2), pull(3, draft=True), pull(4, login="other")]
    watching = watch_site("failing_pull_requests", author="Me")
    [alert] = watching.look()
    assert (alert.labels["type"], alert.annotations["error"]) == (
        "pull_request_failure",
        "#2 (tests)",
    )
    github.pulls.pop(1)
    assert watching.look() == []


def test_a_private_repo_asks_for_a_token_and_then_works(watch_site, github, monkeypatch):
    github.token = "right-token"
    # The environment's token is for the public GitHub alone.
    monkeypatch.setenv("GITHUB_TOKEN", "right-token")
    watching = watch_site()
    [alert] = watching.look()
    assert alert.labels["type"] == "watcher_failed"
    assert "needs a token" in alert.annotations["error"]
    assert watching.reading.values["uncommitted_changes"] == 0
    watching.stop()

    [alert] = watch_site(token="wrong-token").look()
    assert "Bad credentials" in alert.annotations["error"]
    assert "wrong-token" not in str(alert)


def test_the_token_is_sent_in_place_of_netrc_and_follows_no_link_elsewhere(
    watch_site, github, home
):
    write(home.state.parent / ".netrc", "machine 127.0.0.1 login me password other\n")
    github.token = "right-token"
    with MockGitHub() as elsewhere:
        github.extra_headers = {"Link": f'<{elsewhere.url}/repos/acme/site/pulls>; rel="next"'}
        assert watch_site(token="right-token").look() == []
    assert (github.answered, elsewhere.requests) == ([200, 200], [])


def test_the_public_token_comes_from_the_environment_or_else_from_gh(tmp_path, monkeypatch, clock):
    write(tmp_path / "gh", '#!/bin/sh\necho "token for $4"')
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    # Only the token is looked for: no request goes out.
    find = GitHub(GitWatch(id="w", type="git", path=tmp_path), clock)._find_token
    assert find() == "token for github.com\n"
    monkeypatch.setenv("GITHUB_TOKEN", "from the environment")
    assert find() == "from the environment"


def test_a_renamed_repo_is_followed(watch_site, github, head):
    github.token = "right-token"
    github.statuses[head] = [{"context": "ci", "state": "failure"}]
    github.scripted = [(301, {"Location": f"/repos/acme/site/commits/{head}/status"}, None)]
    assert types(watch_site(token="right-token").look()) == ["deploy_failure"]


@pytest.mark.parametrize(
    ("status", "headers", "pause"),
    [
        (403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 3000}, 3000),
        (429, {"Retry-After": 900}, 900),
        (403, {}, 60),
    ],
)
def test_no_request_goes_out_during_a_rate_limit(watch_site, github, clock, status, headers, pause):
    if "X-RateLimit-Reset" in headers:
        headers = headers | {"X-RateLimit-Reset": int(clock.now()) + pause}
    github.scripted = [(status, headers, {"message": "You have exceeded a rate limit."})]
    watching = watch_site()
    assert watching.look(0) == []
    assert "gh auth login" in watching.reading.failure
    watching.look(pause - 1)
    assert len(github.requests) == 1
    assert watching.look(31) == []
    assert github.answered == [status, 200, 200]


def test_an_outage_ends_no_alert_and_is_a_glance_only_once_it_lasts(watch_site, github, head):
    github.check_runs[head] = [run("failure")]
    watching = watch_site()
    watching.look()
    github.scripted = [(502, {}, None), (200, {}, {"odd": 1}), (503, {}, None)]
    assert types(watching.look()) == types(watching.look(30)) == ["deploy_failure"]
    assert [alert.severity for alert in watching.look(30)] == ["high", "medium"]


@pytest.mark.parametrize(
    ("remote", "project"),
    [
        ("git@github.com:acme/site.git", "acme/site"),
        ("git@github.com-work:acme/site.js.git", "acme/site.js"),
        ("https://me:secret@GitHub.com/acme/site/", "acme/site"),
        ("ssh://git@ssh.github.com:443/acme/site.git", "acme/site"),
        ("https://github.com.example.org/acme/site", None),
        ("https://example.org/acme/site", None),
        ("/srv/git/site.git", None),
    ],
)
def test_the_project_is_read_from_the_remote(remote, project):
    assert project_of(remote, GitHubSettings()) == project


def test_a_later_success_on_the_same_commit_mends_a_failed_run(watch_site, github, head):
    def timed(conclusion, start, end, app=1):
        times = {"started_at": f"2026-05-01T{start}:00Z", "completed_at": f"2026-05-01T{end}:00Z"}
        return run(conclusion) | times | {"app": {"id": app}}

    watching = watch_site()
    github.check_runs[head] = [
        timed("failure", "03:00", "03:05"),
        timed("success", "03:01", "03:09"),
        timed("success", "04:00", "04:05", app=2),
        timed("skipped", "05:00", "05:00"),
    ]
    assert types(watching.look()) == ["deploy_failure"]
    github.check_runs[head].append(timed("success", "06:00", "06:05"))
    assert watching.look() == []


@pytest.mark.parametrize(
    ("api", "host"),
    [
        ("https://api.acme.ghe.com", "acme.ghe.com"),
        ("https://api.example.org:8443/api/v3", "api.example.org"),
        ("https://api.github.com/", "github.com"),
    ],
)
def test_a_remote_is_matched_to_the_site_that_the_api_belongs_to(api, host):
    assert project_of(f"git@{host}:acme/site.git", GitHubSettings(api=api)) == "acme/site"


def test_a_fine_grained_token_that_is_refused_the_checks_is_explained(watch_site, github):
    refusal = {"message": "Resource not accessible by personal access token"}
    github.scripted = [(200, {}, {"statuses": []}), (403, {}, refusal)]
    [alert] = watch_site(token="github_pat_abc").look()
    assert "use a classic one" in alert.annotations["error"]


FIELDS = "name conclusion html_url app started_at completed_at context state description target_url"
odd = st.sampled_from([None, "", "failure", "success", 7, [], ["x"], {"id": []}, {"sha": 1}])
well_formed = {"name": "a", "conclusion": "success", "context": "a", "state": "success"}
well_formed |= {"number": 1, "user": None, "head": {"sha": "c"}}
entries = st.dictionaries(st.sampled_from([*FIELDS.split(), "head", "user"]), odd, max_size=2).map(
    lambda changed: well_formed | changed
)


@given(st.lists(entries, min_size=1, max_size=3))
def test_an_answer_of_any_shape_is_read_or_called_strange(found):
    class Scripted(GitHub):
        def _fetch(self, url, etag):
            page = found if "/pulls" in url else {"statuses": found, "check_runs": found}
            return Answer(200, {}, json.dumps(page).encode(), None)

    watch = GitWatch(id="w", type="git", path="/nowhere")
    project = GitHubProject(Scripted(watch, FakeClock()), "acme/site", watch.github)
    with suppress(UnavailableError):
        checks = project.checks("c")
        texts = [*checks.failed, checks.url, *project.failing_pull_requests()]
        assert all(isinstance(text, str) for text in texts)
