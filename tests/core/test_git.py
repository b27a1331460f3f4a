import os
import shutil
from pathlib import Path

import pytest

from kairos_core.git import GitError, Repo
from tests.support.repos import commit, git, make_repo, write


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "site")


def test_every_kind_of_uncommitted_file_is_listed_from_any_folder(repo):
    write(repo / ".gitignore", "*.tmp\n")
    write(repo / "src" / "gone.py", "")
    commit(repo, at=2_000_000_000)
    (repo / "src" / "gone.py").unlink()
    git(repo, "mv", "README.md", "read me.md")
    write(repo / "new" / "line\nbreak é", "")
    write(repo / "ignored.tmp", "")
    state = Repo(repo / "src").state()
    assert set(state.uncommitted) == {"README.md", "read me.md", "src/gone.py", "new/line\nbreak é"}
    assert (state.branch, state.upstream, state.unpushed) == ("main", "origin/main", 1)
    assert state.last_worked_at >= 2_000_000_000


def test_without_an_upstream_only_commits_that_no_remote_has_are_unpushed(repo):
    git(repo, "switch", "-qc", "feature")
    assert Repo(repo).state().unpushed == 0
    commit(repo)
    assert (Repo(repo).state().upstream, Repo(repo).state().unpushed) == ("", 1)
    git(repo, "push", "-q", "origin", "feature")
    assert Repo(repo).state().unpushed == 0


def test_a_detached_head_and_a_worktree_each_have_their_own_state(repo, tmp_path):
    git(repo, "worktree", "add", "-q", "--detach", tmp_path / "tree")
    commit(tmp_path / "tree")
    write(tmp_path / "tree" / "draft", "")
    state = Repo(tmp_path / "tree").state()
    assert (state.branch, state.uncommitted, state.unpushed) == ("", ("draft",), 1)
    assert (Repo(repo).state().uncommitted, Repo(repo).state().unpushed) == ((), 0)


def test_a_repo_with_no_commits_has_only_files(tmp_path):
    git(tmp_path, "init", "-q")
    write(tmp_path / "first", "")
    state = Repo(tmp_path).state()
    assert (state.head, state.uncommitted, state.unpushed) == ("", ("first",), 0)


def test_a_folder_that_is_no_repo_is_named(tmp_path):
    with pytest.raises(GitError, match="not a git repository"):
        Repo(tmp_path).state()


def test_looking_writes_nothing_and_works_under_anothers_lock(repo):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (repo / ".git").rglob("*")}

    # A plain `git status` would now refresh the index, under its lock.
    os.utime(repo / "README.md", (1, 1))
    os.utime(repo / ".git", (1, 1))
    before = stamps()
    assert Repo(repo).state().uncommitted == ()
    assert (stamps(), (repo / ".git").stat().st_mtime) == (before, 1)
    git(repo, "status")
    assert stamps() != before
    (repo / ".git" / "index.lock").touch()
    assert Repo(repo).state().uncommitted == ()


def name_monitor(repo, program):
    git(repo, "config", "core.fsmonitor", program)


def name_hook(repo, program):
    shutil.copy(program, program.with_name("post-index-change"))
    git(repo, "config", "core.hooksPath", program.parent)


def name_filter(repo, program, *where, key="filter.odd=Name.clean"):
    write(repo / ".gitattributes", "* filter=odd=Name\n")
    git(repo, "config", *where, key, program)
    git(repo, "config", *where, "filter.odd=Name.required", "true")


def name_included_filter(repo, program):
    name_filter(repo, program, "--file", repo / ".git" / "more")
    git(repo, "config", "include.path", "more")


def name_worktree_filter(repo, program):
    git(repo, "config", "extensions.worktreeConfig", "true")
    name_filter(repo, program, "--worktree")


def name_submodule_filter(repo, program):
    git(repo, "submodule", "add", "-q", repo.with_name("site.git"), "inner")
    name_filter(repo / "inner", program)
    os.utime(repo / "inner" / "README.md", (1, 1))


@pytest.mark.parametrize(
    "arrange",
    [
        name_monitor,
        name_hook,
        name_filter,
        name_included_filter,
        name_worktree_filter,
        name_submodule_filter,
    ],
)
def test_no_program_that_the_repo_names_is_run(repo, tmp_path, arrange):
    program, ran = tmp_path / "bin" / "program", tmp_path / "ran"
    write(program, f"#!/bin/sh\ntouch {ran}\n[ $# = 0 ] && cat\n")
    program.chmod(0o755)
    arrange(repo, program)
    os.utime(repo / "README.md", (1, 1))
    ran.unlink(missing_ok=True)
    state = Repo(repo).state()
    assert not ran.exists()
    assert not any(name.endswith("README.md") for name in state.uncommitted)
    assert ("inner/.gitattributes" in state.uncommitted) == (arrange is name_submodule_filter)
    git(repo, "status")
    assert ran.exists()


def test_a_filter_of_the_users_own_still_applies_though_the_repo_redefines_it(repo):
    write(Path.home() / ".gitconfig", '[filter "case"]\nclean = tr a-z A-Z\n')
    write(repo / ".gitattributes", "*.txt filter=case\n")
    write(repo / "a.txt", "lower\n")
    commit(repo)
    git(repo, "config", "filter.case.clean", "cat")
    os.utime(repo / "a.txt", (1, 1))
    assert Repo(repo).state().uncommitted == ()
