import shutil

import pytest

from tests.support.repos import commit, git, make_repo, write
from tests.support.watching import types


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "site")


def test_an_hour_of_editing_sends_nothing_and_work_then_left_is_one_glance(watch, repo, clock):
    watching = watch(type="git", path=repo)
    for step in range(6):
        write(repo / "app.py", f"step {step}", at=clock.now())
        if step == 2:
            commit(repo, at=clock.now())
        watching.look()
    assert watching.received == []

    for _ in range(4):
        watching.look()
    [alert] = watching.firing
    assert alert.title == "w: 1 uncommitted file and 1 unpushed commit"
    assert (alert.severity, alert.annotations["cool_down"]) == ("medium", "21600")
    assert "app.py" in alert.annotations["description"]

    write(repo / "app.py", "back at work", at=clock.now())
    assert watching.look() == watching.firing != []
    commit(repo)
    git(repo, "push", "-q")
    assert watching.look() == []
    assert len({alert.starts_at for alert in watching.received}) == 1


def test_the_night_that_a_laptop_sleeps_is_not_idle_time(watch, repo, clock):
    write(repo / "app.py", "half done", at=clock.now())
    watching = watch(type="git", path=repo)
    watching.sleep(9 * 3600)
    assert watching.look() == []
    assert types(watching.look(1800)) == ["git"]


def test_a_file_dated_in_the_future_does_not_hide_the_work(watch, repo, clock):
    write(repo / "app.py", "from an archive", at=clock.now() + 10**8)
    assert types(watch(type="git", path=repo).look()) == ["git"]


def test_each_of_several_paths_has_its_own_alert(watch, repo, tmp_path, clock):
    other = make_repo(tmp_path / "api")
    write(other / "new.py", "", at=clock.now() - 7200)
    [alert] = watch(type="git", paths=[repo, other], severity="High", cool_down="1h").look()
    assert alert.title == "w (api): 1 uncommitted file"
    assert (alert.labels["path"], alert.severity) == (str(other), "high")
    assert alert.annotations["cool_down"] == "3600"


def test_a_repo_with_no_remote_has_nothing_to_push_and_doctor_says_so(watch, tmp_path):
    watching = watch(type="git", path=make_repo(tmp_path / "notes", pushed=False), idle_after="0")
    assert watching.look() == []
    [check] = watching.watchers.checks()
    assert (check.status, "no remote" in check.mend) == ("warning", True)


def test_a_missing_repo_is_an_alert_and_no_recovery_of_the_work_in_it(watch, repo, clock):
    write(repo / "app.py", "", at=clock.now() - 7200)
    watching = watch(type="git", path=repo)
    watching.look()
    moved = shutil.move(repo, repo.with_name("moved"))
    assert types(watching.look()) == ["git", "watcher_failed"]
    assert str(repo) in watching.firing[1].annotations["error"]
    repo.mkdir()
    assert "not a git repository" in watching.look()[1].annotations["error"]
    repo.rmdir()
    shutil.move(moved, repo)
    assert types(watching.look()) == ["git"]


def test_a_command_can_judge_the_deploy_of_the_pushed_commit(watch, repo, tmp_path):
    pushed, broken = git(repo, "rev-parse", "HEAD"), tmp_path / "broken"
    commit(repo)
    broken.write_text(f"{pushed} did not build\n")
    command = f'! grep "$KAIROS_COMMIT" {broken}'
    watching = watch(type="git", path=repo, alert_on="deploy_failures", command=command)
    [alert] = watching.look()
    assert (alert.labels["type"], alert.severity) == ("deploy_failure", "high")
    assert alert.annotations["error"] == f"{pushed} did not build"
    git(repo, "push", "-q")
    assert watching.look() == []


def test_deploys_that_nothing_can_judge_are_pointed_out(watch, repo):
    watching = watch(type="git", path=repo, alert_on="deploy_failures")
    assert watching.look() == []
    assert "not on GitHub" in watching.reading.caveat
