"""Temp folders and worktrees, found on a first run from what lies on disk."""

import json
import os
import shutil
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.units import HOUR
from kairos_exporter.inspection.measurer import Measurer
from kairos_exporter.inspection.projects import Projects
from kairos_exporter.inspection.volumes import Volumes

pytest_plugins = ["tests.support.culprits.fixtures"]


def found(scene):
    return {Path(each.path): each for each in scene.inspector().leftovers(60) if each.path}


def test_a_temp_folder_is_measured_without_following_links(scene, tmp_path):
    folder = scene.old_temp_folder(scene.kairos.project("my_app.v2"), size=100_000)
    (tmp_path / "large").write_bytes(os.urandom(10**6))
    (folder / "link").symlink_to(tmp_path)
    scene.temp_folder(scene.kairos.project("my_app.v2")).symlink_to(tmp_path)
    (folder.parent / "shared-cache").mkdir()

    [left] = found(scene).values()

    assert (left.path, left.name, left.spared) == (str(folder), "my_app.v2", "")
    assert left.size_bytes == pytest.approx(100_000, abs=20_000)


def test_a_folder_outside_only_under_is_not_listed_however_alike_its_name(scene):
    root = scene.kairos.root
    for outside in ("projects-old", "projects-api"):
        (root / outside).mkdir()
    scene.old_temp_folder(root / "projects-old")
    scene.old_temp_folder(root / "projects-deleted")
    # This has the slug of projects/api, which is in scope.
    scene.old_temp_folder(root / "projects-api")
    scene.kairos.project("api")

    assert found(scene) == {}


def test_the_transcript_places_a_folder_whose_project_is_gone(scene):
    project = scene.kairos.projects / "deleted"
    folder = scene.old_temp_folder(project)
    transcript = Path.home() / ".claude/projects" / folder.parent.name / f"{folder.name}.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text('{"type": "mode"}\nbroken\n' + json.dumps({"cwd": str(project)}))

    assert found(scene)[folder].name == "deleted"


def test_a_live_sessions_folder_is_no_leftover_and_one_it_may_have_had_is_spared(scene):
    agent = scene.agent("api")
    earlier, since = scene.old_temp_folder(agent.project), scene.old_temp_folder(agent.project)
    for path in (earlier, earlier / "tasks"):
        os.utime(path, (time.time() - HOUR,) * 2)

    left = found(scene)

    assert set(left) == {earlier, since}
    assert not left[earlier].maybe_in_use
    assert "earlier conversation of api" in left[since].spared


def test_a_live_sessions_folder_is_no_leftover_even_where_kairos_did_not_expect_it(scene):
    agent = scene.agent("api")
    scene.temp_folder(scene.kairos.project("other"), agent.conversation).mkdir(parents=True)

    assert found(scene) == {}


def test_worktrees_are_found_where_each_tool_makes_them(scene):
    repository = scene.repository("api")
    scene.kairos.configure(sessions={"only_under": [str(scene.kairos.root)]})
    (Path.home() / ".claude.json").write_text(json.dumps({"projects": {str(repository): {}}}))
    places = {
        "claude-code": ".claude/worktrees/fix/login",
        "gemini": ".gemini/worktrees/one",
        "codex": Path.home() / ".codex/worktrees/22aa/api",
        "cursor": Path.home() / ".cursor/worktrees/api/tinb",
        "opencode": Path.home() / ".local/share/opencode/worktree/6f72e1/audit",
    }
    made = {scene.worktree(repository, place): tool for tool, place in places.items()}
    scene.worktree(repository, "../made-by-the-user")

    assert {path: left.tool for path, left in found(scene).items()} == made


def test_a_worktree_in_use_or_out_of_scope_is_not_listed(scene):
    repository = scene.repository("api")
    scene.kairos.spawn(["sleep", "600"], cwd=scene.worktree(repository, ".claude/worktrees/used"))
    scene.worktree(repository, Path.home() / ".codex/worktrees/22aa/api")
    scene.agent("api")
    helpers = scene.worktree(repository, ".claude/worktrees/helper")

    [(path, left)] = found(scene).items()

    assert (path, left.maybe_in_use) == (helpers, True)


def test_a_worktree_that_git_cannot_read_is_not_called_clean(scene):
    repository = scene.repository("api")
    tree = scene.worktree(repository, ".claude/worktrees/one")
    shutil.rmtree(repository / ".git/worktrees")

    assert found(scene)[tree].remarks == "not checked for unsaved work"


JSON = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["projects", "/\0"]), inner),
    max_leaves=5,
)


@given(content=st.binary() | JSON.map(lambda value: json.dumps(value).encode()))
def test_a_damaged_record_of_projects_is_passed_over(tmp_path, content):
    (tmp_path / ".claude.json").write_bytes(content)

    assert Projects([tmp_path], [{"HOME": str(tmp_path)}], Volumes()).known() == {tmp_path}


def test_a_slow_measurement_holds_no_caller_up_and_is_not_repeated():
    may_finish, measured = threading.Event(), []
    measurer = Measurer(lambda folder: may_finish.wait() and (measured.append(folder) or 7))
    folders = [Path("/slow")]

    measurer.ask(folders, HOUR)
    assert measurer.results(folders, time.monotonic()) == {}
    may_finish.set()
    for max_age, times in [(HOUR, 1), (HOUR, 1), (0, 2)]:
        measurer.ask(folders, max_age)
        assert measurer.results(folders, time.monotonic() + 60) == {folders[0]: 7}
        assert len(measured) == times
