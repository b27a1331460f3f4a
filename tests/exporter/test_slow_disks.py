"""Mounts that never answer, and folders that are large or lead elsewhere."""

import os
import threading

import pytest

from kairos_core.resources import Resource
from kairos_core.units import MB
from kairos_exporter.collectors.mounts import MAX_MOUNTS
from kairos_exporter.folders import measure_folder
from kairos_exporter.inspection import volumes
from kairos_exporter.inspection.inspector import LocalInspector
from kairos_exporter.patience import MAX_STUCK, Patience
from kairos_exporter.system.interface import Mount
from tests.support.simulated import Machine, claude
from tests.support.waiting import wait_for


@pytest.fixture
def revived(monkeypatch):
    """What is dead waits for this."""
    monkeypatch.setattr("kairos_exporter.patience.PATIENCE_SECONDS", 0.05)
    event = threading.Event()
    yield event
    event.set()


def findings(machine):
    return " ".join(check.finding for check in machine.sampler.checks())


def test_a_mount_that_hangs_is_unknown_until_it_answers_and_stops_nothing(
    home, clock, monkeypatch, revived
):
    statvfs, asked = os.statvfs, []

    def slow_statvfs(path):
        asked.append(path)
        return statvfs("/") if path != "/dead" or revived.wait() else None

    monkeypatch.setattr(os, "statvfs", slow_statvfs)
    machine = Machine(home, clock)
    machine.mounts = lambda: [Mount(path, "ext4", path) for path in ("/", "/dead", "/well")]
    machine.spawn("aider")

    def known():
        return [m.mount for m in machine.sampler.sample().mounts if m.free_bytes is not None]

    wait_for(lambda: known() == ["/", "/well"], "the other mounts")
    wait_for(lambda: "api" in machine.sample(), "the session")
    assert asked.count("/dead") == 1
    wait_for(lambda: machine.sample() and "/dead does not answer" in findings(machine))

    revived.set()
    wait_for(lambda: known() == ["/", "/dead", "/well"], "the mount to come back")
    machine.sampler.close()


def test_a_home_on_a_dead_mount_stops_no_sample_and_its_sessions_are_found_later(
    home, clock, monkeypatch, revived, tmp_path
):
    machine, far, stat = Machine(home, clock), str(tmp_path / "far"), os.stat
    known = [claude(machine, f"c{n}", None, "/src/known", HOME=far) for n in range(MAX_STUCK + 1)]
    wait_for(lambda: len(machine.sample()) == len(known))
    claude(machine, "later", None, "/src/later", HOME=far)
    machine.spawn("opencode", None, "/src/other", HOME=far)

    def slow_stat(path, **options):
        if str(path).startswith(far):
            revived.wait()
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", slow_stat)
    claude(machine, "near")

    wait_for(lambda: "api" in machine.sample(), "the session with a home that answers")
    assert not {"later", "other"} & machine.sample().keys()
    known[0].work(cpu=5)
    assert machine.sample()["known"].cpu_cores == pytest.approx(1)
    assert f"{far}/.claude/sessions" in findings(machine)

    revived.set()
    wait_for(lambda: {"later", "other"} <= machine.sample().keys(), "the others")
    machine.sampler.close()


def test_a_close_look_touches_nothing_on_a_network_mount(home, clock, monkeypatch, tmp_path):
    machine, far, touched = Machine(home, clock), str(tmp_path / "far"), []
    machine.configure(sessions={"only_under": [str(tmp_path)]})
    ended, _ = (claude(machine, c, None, f"{far}/{c}", HOME=far, TMPDIR=far) for c in "ab")
    wait_for(lambda: len(machine.sample()) == 2)
    machine.end(ended)
    machine.sample()
    monkeypatch.setattr(volumes, "mount_table", lambda: [Mount(far, "nfs4", "0:99")])

    def spy(call):
        def spying(path, **options):
            if str(path).startswith(far) and threading.current_thread().name != "ownership":
                touched.append(path)
            return call(path, **options)

        return spying

    for name in ("stat", "lstat", "scandir"):
        monkeypatch.setattr(os, name, spy(getattr(os, name)))
    inspector = LocalInspector(machine.sampler, lambda: machine.settings)

    inspector.leftovers()
    inspector.evidence(Resource.DISK)

    assert touched == []
    machine.sampler.close()


def test_of_too_many_mounts_a_sessions_is_among_those_measured(home, clock, monkeypatch):
    figures = os.statvfs("/")
    monkeypatch.setattr(os, "statvfs", lambda path: figures)
    machine = Machine(home, clock)
    paths = ["/", *(f"/{number}" for number in range(MAX_MOUNTS)), "/src/api"]
    machine.mounts = lambda: [Mount(path, "ext4", path) for path in paths]
    machine.spawn("aider")

    roles = {mount.mount: mount.role for mount in machine.sampler.sample().mounts}

    assert (len(roles), roles["/src/api"]) == (MAX_MOUNTS, "session")
    machine.sampler.close()


def test_a_command_line_that_cannot_be_read_holds_up_only_its_own_process(home, clock, revived):
    machine = Machine(home, clock)
    stuck, arguments = machine.spawn("aider", None, "/src/stuck"), machine.arguments
    machine.arguments = lambda pid: (pid != stuck.pid or revived.wait()) and arguments(pid)
    machine.spawn("aider")

    assert list(wait_for(machine.sample)) == ["api"]
    assert f"pid {stuck.pid}" in findings(machine)

    revived.set()
    wait_for(lambda: "stuck" in machine.sample(), "the session that was stuck")
    machine.sampler.close()


def test_no_more_threads_are_given_up_than_the_limit(revived):
    patience = Patience("test")

    assert patience.map(lambda _: revived.wait(), range(2 * MAX_STUCK)) == {}
    assert MAX_STUCK <= len(patience.stuck) < 2 * MAX_STUCK


def test_a_refused_call_is_left_out_but_a_fault_is_raised():
    assert Patience("test").map(os.path.getsize, ["/nowhere", __file__]).keys() == {__file__}
    with pytest.raises(ValueError, match="invalid literal"):
        Patience("test").map(int, ["x"])


def test_a_folder_counts_space_held_once_and_follows_no_link(tmp_path):
    folder, elsewhere = tmp_path / "temp", tmp_path / "elsewhere"
    for parent in (folder / "deep", elsewhere):
        parent.mkdir(parents=True)
        with (parent / "data").open("wb") as file:
            file.write(os.urandom(MB))
            os.fsync(file.fileno())
    (folder / "deep/same").hardlink_to(folder / "deep/data")
    (folder / "link").symlink_to(elsewhere)
    (folder / "loop").symlink_to(folder)
    with (folder / "sparse").open("wb") as file:
        file.truncate(50 * MB)

    found = measure_folder(str(folder))

    assert found.size_bytes == pytest.approx(MB, 0.1)
    assert found.largest[0][0].startswith(f"{folder}/deep/")
    assert measure_folder(str(folder / "link")) is measure_folder(str(folder / "absent")) is None


def test_a_walk_that_is_given_up_has_no_figure(tmp_path, monkeypatch):
    monkeypatch.setattr("kairos_exporter.folders.ENTRIES_PER_STEP", 2)
    for name in "abc":
        (tmp_path / name).touch()

    assert measure_folder(str(tmp_path), lambda: False) is None
    assert measure_folder(str(tmp_path)).files == 3


def test_command_lines_that_cannot_be_read_hold_up_no_signal_and_names_still_protect(
    home, clock, revived
):
    machine = Machine(home, clock)
    tool = machine.spawn("aider")
    hog, daemon, engine = (machine.spawn(name, tool) for name in ("hog", "kairos up", "dockerd"))
    wait_for(lambda: machine.sample() and len(machine.sampler.members()) == 4)
    arguments = machine.arguments
    machine.arguments = lambda pid: (pid == tool.pid or revived.wait()) and arguments(pid)

    targets = LocalInspector(machine.sampler, lambda: machine.settings).targets("api")

    assert {target.pid: target.spared for target in targets} == {
        tool.pid: "",
        hog.pid: "",
        daemon.pid: "it is Kairos itself",
        engine.pid: "it belongs to Docker or its like",
    }
    revived.set()
    machine.sampler.close()
