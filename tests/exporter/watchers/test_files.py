import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_exporter.watchers import tree
from kairos_exporter.watchers.front_matter import front_matter_fault
from tests.support.repos import write
from tests.support.watching import types


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "site" / "app.js", "fine")
    return tmp_path / "site"


def edit(path, text, **options):
    # Change times are as coarse as the kernel's tick.
    time.sleep(0.011)
    write(path, text, **options)


def test_the_check_runs_after_a_change_and_not_otherwise(watch, folder, tmp_path):
    runs = tmp_path / "runs"
    command = f"echo >> {runs}; ! grep -H Error app.js"
    watching = watch(type="file_watch", paths=[f"{folder}/"], command=command)
    assert watching.look() == watching.look() == []
    edit(folder / "node_modules" / "x.js", "ignored")
    watching.restart()
    watching.look()
    assert runs.read_text() == "\n"

    edit(folder / "app.js", "SyntaxError: stray comma")
    [alert] = watching.look()
    assert (alert.labels["type"], alert.severity) == ("build_error", "high")
    assert "app.js:SyntaxError: stray comma" in alert.annotations["error"]
    assert watching.look() == watching.firing != []
    edit(folder / "app.js", "fine")
    assert (watching.look(), runs.read_text()) == ([], "\n" * 3)


def test_an_edit_during_the_check_is_checked_but_its_own_output_starts_no_loop(watch, folder):
    watching = watch(type="file_watch", path=folder, command="echo >> output")
    for _ in range(5):
        watching.look()
    assert (folder / "output").read_text() == "\n\n"


def test_with_no_check_new_error_lines_fire_and_later_output_ends_it(watch, folder):
    log = folder / "logs" / "build.log"
    write(log, "ERROR from last week\n")
    watching = watch(type="file_watch", path=folder)
    assert watching.look() == []
    for text, fires in [
        ("Found 0 errors, 0 failed. GET /error.html\n", False),
        ("\x1b[31mERROR\x1b[0m in app.js: no module\ndone\n", True),
        ("", True),
        ("    at load (app.js:3)\n", True),
        ("rebuilt 3 pages\n", False),
        ("error: again\nCompiled successfully\n", False),
    ]:
        write(log, text, append=True)
        assert bool(watching.look()) == fires, text
    assert watching.received[0].annotations["error"] == "logs/build.log: ERROR in app.js: no module"


def test_with_a_success_pattern_nothing_else_ends_an_error(watch, folder):
    log = folder / "server.out"
    write(log, "")
    watching = watch(type="file_watch", path=log, error_pattern="^BOOM", success_pattern="^ready")
    watching.look()
    for text, fires in [("BO", False), ("OM\n", True), ("GET /\n", True), ("ready\n", False)]:
        write(log, text, append=True)
        assert bool(watching.look()) == fires, text


def test_an_error_just_before_a_rotation_is_seen(watch, folder):
    log = folder / "build.log"
    write(log, "started\n")
    watching = watch(type="file_watch", path=folder)
    watching.look()
    write(log, "fatal: out of memory\n", append=True)
    log.rename(folder / "build.log.1")
    log.touch()
    assert types(watching.look()) == ["build_error"]


def test_the_next_dated_log_takes_over_from_one_that_ended_in_an_error(watch, folder):
    watching = watch(type="file_watch", path=folder)
    watching.look()
    write(folder / "build-0104.log", "Build failed\n")
    assert watching.look() != []
    write(folder / "build-0105.log", "done\n")
    assert watching.look() == []


def test_a_folder_with_nothing_to_judge_by_is_pointed_out(watch, folder):
    watching = watch(type="file_watch", path=folder)
    watching.look()
    assert "set `command`" in watching.reading.caveat


def test_changes_are_named_and_removals_counted(watch, folder):
    watching = watch(type="file_watch", path=folder, alert_on="changes")
    assert watching.look() == []
    edit(folder / "new.css", "", at=1)
    assert watching.look()[0].annotations["files"] == "new.css"
    assert watching.look() == []
    (folder / "app.js").unlink()
    assert watching.look()[0].title == "w: 1 file changed"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("---\ntitle: a: b\n---\n", "post.md:2: not valid YAML"),
        ("---\ndate: 2027-01-05\n---\n", "lacks title"),
        ("---\ntitle: a\n", "no closing ---"),
        ("---\n- title\n---\n", "not keys with values"),
        ("# Hello\n", "no front matter"),
    ],
)
def test_bad_front_matter_is_a_build_error(watch, folder, text, fault):
    watching = watch(type="file_watch", path=folder, front_matter=["title"])
    watching.look()
    edit(folder / "post.md", text)
    assert fault in watching.look()[0].annotations["error"]
    assert watching.look() != []
    edit(folder / "post.md", "\ufeff---\r\ntitle: 'a: b'\r\n---\r\nText")
    assert watching.look() == []


def test_a_missing_or_huge_folder_is_an_alert(watch, folder, monkeypatch):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 0)
    alerts = watch(type="file_watch", paths=[folder, folder / "gone"]).look()
    assert types(alerts) == ["watcher_failed"] * 2
    assert ["`ignore`" in alert.annotations["error"] for alert in alerts] == [True, False]


YAML = [
    *b'title : - [ ] { } , " &a *a <<: ? | ! % --- ... \\U99999999 \xff \0'.split(),
    b" ",
    b"\n",
]


@given(st.lists(st.sampled_from(YAML), max_size=12).map(b"".join))
def test_any_front_matter_passes_or_is_one_printable_complaint(tmp_path, middle):
    (tmp_path / "post.md").write_bytes(b"---\n" + middle + b"\n---\n")
    fault = front_matter_fault(str(tmp_path / "post.md"), "post.md", ["title"])
    assert fault.isprintable()
    assert fault.startswith("post.md") if fault else b"title" in middle


def test_a_pattern_that_backtracks_without_end_fails_its_watch_alone(watch, folder):
    log = folder / "server.out"
    write(log, "")
    watching = watch(type="file_watch", path=log, error_pattern="(a|aa)+$")
    watching.look()
    write(log, "a" * 900 + "!\n", append=True)
    watching.look()
    [reading] = watching.readings()
    assert "took over a second on one line" in reading.failure
