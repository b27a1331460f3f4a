import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.snapshot import SessionSample, Snapshot
from kairos_core.units import HOUR
from kairos_exporter.watchers.tails import read_additions
from kairos_exporter.watchers.tree import list_files
from tests.support.repos import write
from tests.support.responder import a_session
from tests.support.watching import types


@pytest.fixture
def log(tmp_path, clock):
    write(tmp_path / "notes" / "agents.md", "- first\n", at=clock.now())
    return tmp_path / "notes" / "agents.md"


def test_six_silent_hours_are_a_glance_that_only_a_new_entry_ends(watch, log, clock):
    watching = watch(type="agent_logs", path=log, alert_on="no_new_entries > 6h")
    assert watching.look(0) == watching.look(5.9 * HOUR) == []
    [alert] = watching.look()
    assert (alert.labels["type"], alert.severity) == ("stale_log", "medium")
    assert alert.title == "w: no new entries for 6 hours"
    write(log, "\n", at=clock.now(), append=True)
    assert watching.look() != []
    write(log, "- second", at=clock.now(), append=True)
    assert watching.look() == []


def test_sleep_is_not_silence_and_a_restart_does_not_start_the_count_again(watch, log):
    watching = watch(type="agent_logs", path=log)
    watching.look(4 * HOUR)
    assert watching.sleep(9 * HOUR) == watching.look() == []
    watching.restart()
    assert types(watching.look(2 * HOUR)) == ["stale_log"]


@pytest.mark.parametrize(
    ("cores", "fields", "severity"),
    [(0.5, {}, "high"), (0.01, {}, "medium"), (0.5, {"session": "web"}, "medium")],
)
def test_silence_is_an_alert_while_a_session_is_busy(watch, log, clock, cores, fields, severity):
    watching = watch(type="agent_logs", path=log, **fields)
    watching.machine.listed = [a_session("api")]
    for hours in (0, 7):
        sample = SessionSample("api-1", "api", "codex", "api", cpu_seconds=cores * hours * HOUR)
        watching.machine.latest = Snapshot(clock.now() + hours * HOUR, sessions=(sample,))
        watching.look(hours * HOUR)
    [alert] = watching.firing
    assert alert.severity == severity
    assert ("api kept working" in alert.annotations["description"]) == (severity == "high")


def test_only_lines_that_match_are_entries_also_when_written_in_halves(watch, log):
    watching = watch(type="agent_logs", path=log, entry_pattern="^## ", alert_on="new_entries > 1")
    watching.look()
    write(log, "## one\nwords\n## two\n#", append=True)
    assert watching.look()[0].annotations["new_entries"] == "2"
    for piece, entries in (("# thr", 1), ("ee\n", 0)):
        write(log, piece, append=True)
        assert (watching.look(), watching.reading.values["new_entries"]) == ([], entries)


def test_a_missing_log_alerts_at_once_unless_it_may_be_rotating(watch, log):
    log.rename(log.with_suffix(".md.1"))
    watching = watch(type="agent_logs", path=log)
    assert "does not exist" in watching.look()[0].annotations["error"]
    write(log, "- back\n", at=watching.clock.now())
    assert watching.look() == []
    log.unlink()
    assert watching.look() == watching.look(30) == []
    assert types(watching.look(30)) == ["watcher_failed"]


def test_a_pipe_in_the_logs_place_is_an_alert_not_a_hang(watch, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert types(watch(type="agent_logs", path=tmp_path / "pipe").look()) == ["watcher_failed"]


def test_in_a_folder_every_log_counts(watch, log):
    watching = watch(type="agent_logs", path=log.parent)
    watching.look()
    write(log.parent / "day" / "2.jsonl", "{}\n{}\n")
    write(log.parent / "picture.png", "not a log\n")
    watching.look()
    assert watching.reading.values["new_entries"] == 2


def test_of_a_huge_log_only_the_new_bytes_are_read(watch, log, monkeypatch):
    os.truncate(log, 10**9)
    lengths, pread = [], os.pread
    monkeypatch.setattr(os, "pread", lambda *call: lengths.append(call[1]) or pread(*call))
    watching = watch(type="agent_logs", path=log)
    watching.look()
    write(log, "- entry\n" * 1000, append=True)
    watching.restart()
    watching.look()
    assert watching.reading.values["new_entries"] == 1000
    assert 8000 < sum(lengths) < 8000 + 1100


def rename(log, old):
    log.rename(old)
    log.touch()


def copy_and_truncate(log, old):
    shutil.copy(log, old)
    log.write_text("")


def save_anew(log, old):
    draft = shutil.copy(log, log.with_name("draft"))
    os.replace(draft, log)


@given(
    st.lists(
        st.tuples(
            st.integers(0, 40),
            st.sampled_from([None, rename, copy_and_truncate, save_anew]),
            st.integers(1, 40),
        ),
        max_size=6,
    ),
    st.sampled_from(["app.log.{}", "app-{}.log"]),
    st.booleans(),
)
def test_every_line_is_read_once_across_any_rotation(rounds, old_name, whole_folder):
    with tempfile.TemporaryDirectory() as folder:
        log, memory, written, read = Path(folder) / "app.log", {}, [], []

        def add(count):
            lines = [f"line {len(written) + n}" for n in range(count)]
            write(log, "".join(f"{line}\n" for line in lines), append=True)
            written.extend(lines)

        def look():
            files = list_files(log.parent if whole_folder else log)
            logs = {path: status for path, status in files.items() if path.endswith(".log")}
            read.extend(line for part in read_additions(logs, memory) for line in part.lines())

        log.write_text("from before\n")
        look()
        for number, (before, rotate, after) in enumerate(rounds):
            add(before)
            if rotate:
                rotate(log, log.with_name(old_name.format(number)))
            add(after)
            look()
        assert sorted(read) == sorted(written)


@pytest.mark.parametrize("lines", [1, 50])
def test_a_truncated_log_is_read_from_its_start_even_if_it_has_grown_again(watch, log, lines):
    write(log, "- old entry\n" * 10)
    watching = watch(type="agent_logs", path=log)
    watching.look()
    write(log, "- new\n" * lines)
    watching.look()
    assert watching.reading.values["new_entries"] == lines


pieces = st.sampled_from([b"a", b"\n", b"\r", b"\0", b"\xff", b"\xe2\x80", b"\x1b[3", b"x" * 1001])


@given(st.lists(st.lists(pieces, max_size=6).map(b"".join), max_size=4))
def test_any_bytes_in_any_pieces_are_short_lines_and_none_is_read_twice(writes):
    with tempfile.TemporaryDirectory() as folder:
        log, memory, letters = Path(folder) / "app.log", {"places": {}}, 0
        for piece in writes:
            with log.open("ab") as file:
                file.write(piece)
            for part in read_additions(list_files(log), memory):
                assert all(len(line) <= 1000 and "\n" not in line for line in part.lines())
                letters += part.text.count("a")
        assert letters == b"".join(writes).count(b"a")


def test_a_folder_is_listed_once_however_many_of_its_logs_were_replaced(tmp_path, monkeypatch):
    memory, listings, listdir = {}, [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda folder: listings.append(folder) or listdir(folder))
    for text in ("old\n", "replaced\n"):
        for name in "abc":
            write(tmp_path / f"{name}.log", text)
        added = [part.text for part in read_additions(list_files(tmp_path), memory)]
    assert (added, listings) == (["replaced\n"] * 3, [tmp_path])
