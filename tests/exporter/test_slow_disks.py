"""Mounts that never answer, and folders that are large or lead elsewhere."""

import os
import threading

import pytest

from kairos_core.units import MB
from kairos_exporter.collectors.patience import Patience
from kairos_exporter.folders import measure_folder
from kairos_exporter.system.interface import Mount
from tests.support.simulated import Machine
from tests.support.waiting import wait_for


def test_a_mount_that_hangs_is_unknown_until_it_answers_and_stops_nothing(home, clock, monkeypatch):
    revived, statvfs, asked = threading.Event(), os.statvfs, []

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
    assert machine.sample()["api"].memory_bytes
    assert asked.count("/dead") == 1
    assert "/dead does not answer" in [check.finding for check in machine.sampler.checks()]

    revived.set()
    wait_for(lambda: known() == ["/", "/dead", "/well"], "the mount to come back")
    machine.sampler.close()


def test_a_refused_call_is_left_out_but_a_fault_is_raised():
    assert Patience("test", os.path.getsize, 60).map(["/nowhere", __file__]).keys() == {__file__}
    with pytest.raises(ValueError, match="invalid literal"):
        Patience("test", int, 60).map(["x"])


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
