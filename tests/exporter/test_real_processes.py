"""The sampler against real processes, whose own reports are the truth."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from kairos_core.units import MB
from tests.support.registry import register
from tests.support.sampling import Watch
from tests.support.tools import program, require_root
from tests.support.waiting import wait_for

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux measures this")

PRELUDE = """
import os, sys, time
def work(seconds, megabytes):
    with open(f"out-{os.getpid()}", "wb") as file:
        file.write(b"x" * megabytes * 10**6)
    while time.process_time() < seconds: pass
    with open("truth", "a") as truth:
        print(time.process_time(), megabytes * 10**6, file=truth)
def child(*jobs, wait=True):
    if (pid := os.fork()) == 0:
        for job in jobs: job()
        os._exit(0)
    if wait: os.waitpid(pid, 0)
def done():
    open("done", "w").close()
    time.sleep(600)
"""


@pytest.fixture
def watch(kairos):
    with Watch(kairos) as watch:
        yield watch


def start(kairos, script, *arguments):
    return kairos.session("api", sys.executable, "-IS", "-c", PRELUDE + script, *arguments)


def finished(kairos, watch):
    """Samples all the while, so that processes are caught at every stage of their lives."""
    watch.figures("api", lambda _: (kairos.project("api") / "done").exists())
    return watch.figures("api")


@linux_only
def test_short_nested_and_orphaned_children_each_count_once(kairos, watch):
    start(
        kairos,
        """
for _ in range(5): child(lambda: work(0.03, 4))
child(lambda: child(lambda: work(0.3, 20)), lambda: work(0.1, 10))
reading, writing = os.pipe()
for _ in range(3): child(lambda: child(os.setsid, lambda: work(0.03, 4), wait=False))
os.close(writing); os.read(reading, 1)
work(0, 0); done()
""",
    )
    finished(kairos, watch)
    reports = [line.split() for line in (kairos.project("api") / "truth").read_text().splitlines()]
    cpu, written = (sum(map(float, column)) for column in zip(*reports, strict=True))

    figures = watch.figures("api", lambda f: f.disk_written_bytes >= written and f.processes == 1)

    # Filesystems charge their own bookkeeping too, and a process's exit is not in its report.
    assert written <= figures.disk_written_bytes <= 1.15 * written
    assert cpu - 0.05 <= figures.cpu_seconds <= 1.2 * cpu
    assert figures.tool_written_bytes == 0


@linux_only
def test_memory_that_forks_share_counts_once(kairos, watch):
    start(
        kairos,
        """
held = b"x" * 150 * 10**6
for _ in range(4): child(lambda: time.sleep(600), wait=False)
done()
""",
    )
    finished(kairos, watch)

    figures = watch.figures("api", lambda f: 150 * MB < f.memory_bytes < 170 * MB)

    assert figures.processes == 5


@linux_only
def test_a_storm_of_commands_too_short_to_see_is_counted(kairos, watch):
    kairos.session(
        "api",
        "sh",
        "-c",
        """
        until [ -e go ]; do sleep 0.05; done
        for n in $(seq 200); do env true; done
        : > done; exec sleep 600
        """,
    )
    before = watch.figures("api").process_starts
    (kairos.project("api") / "go").touch()
    wait_for((kairos.project("api") / "done").exists, "the storm")

    # An estimate: whatever else the machine starts meanwhile blurs it.
    assert 20 <= watch.figures("api").process_starts - before <= 1200


def test_a_fork_of_a_tool_is_a_command_and_no_second_session(kairos, watch):
    script = kairos.project("api") / "aider"
    script.write_text(PRELUDE + "child(done)")
    tool = kairos.spawn([sys.executable, "-IS", script], cwd=script.parent)

    assert finished(kairos, watch).processes == 2
    assert [session.pid for session in watch.sessions().values()] == [tool.pid]
    assert [member.pid for member in watch.sampler.members() if member.is_tool] == [tool.pid]


@linux_only
def test_a_tools_own_writes_are_told_from_those_of_its_commands(kairos, watch):
    script = kairos.project("api") / "aider"
    script.write_text(PRELUDE + "work(0, 10); child(lambda: work(0, 30)); done()")
    kairos.spawn([sys.executable, "-IS", script], cwd=script.parent)

    figures = finished(kairos, watch)

    assert figures.disk_written_bytes == pytest.approx(40 * MB, 0.1)
    assert figures.tool_written_bytes == pytest.approx(10 * MB, 0.1)


def test_leaked_descriptors_show_in_the_next_sample(kairos, watch):
    start(kairos, "held = [os.dup(2) for _ in range(200)]; done()")

    assert 200 < finished(kairos, watch).descriptors < 220


@linux_only
def test_zombies_and_names_that_are_not_text_are_ordinary(kairos, watch):
    start(
        kairos,
        r"""
child(wait=False)
os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
open("/proc/self/comm", "wb", 0).write(b"a) \xff\n\x1b (")
done()
""",
        os.fsdecode(b"\xff\xfe"),
    )

    assert finished(kairos, watch).processes == 1
    assert "a) \ufffd ? (" in watch.commands("api")


def test_a_session_is_known_the_moment_it_is_asked_about(kairos, watch):
    folder = kairos.project("api")
    tool = kairos.spawn(["sleep", "600"], cwd=folder)
    register(kairos.user_home / ".claude", tool.pid, folder, "c1")
    elsewhere = kairos.spawn(["sleep", "600"])
    register(kairos.user_home / ".claude", elsewhere.pid, kairos.root, "c2")
    # macOS hides the environment of its own programs.
    if sys.platform == "linux":
        owner = wait_for(lambda: watch.sampler.owner(tool.pid), "its owner")
        assert [session.id for session in watch.sampler.sessions()] == [owner]
    assert [watch.sampler.owner(pid) for pid in (elsewhere.pid, 0, -1, 2**70)] == [None] * 4


def test_a_temp_folder_is_measured_beside_the_samples(kairos):
    folder = kairos.project("api")
    command = [sys.executable, "-IS", "-c", "import time; time.sleep(600)"]
    temp_base = {"CLAUDE_CODE_TMPDIR": str(kairos.root / "tmp")}
    tool = kairos.spawn(command, cwd=folder, env=kairos.environment | temp_base)
    register(kairos.user_home / ".claude", tool.pid, folder, "c1")
    with Watch(kairos, measuring={"temp_interval": "0.1s"}) as watch:
        (temp,) = watch.session("api").temp_folders
        assert watch.figures("api").temp_bytes is None
        os.makedirs(temp)
        with open(f"{temp}/task.output", "wb") as file:
            file.write(os.urandom(2 * MB))
            os.fsync(file.fileno())
        (loop,) = (loop for loop in watch.sampler.loops if loop.name == "temp_folders")
        loop.start()

        assert watch.figures("api", lambda f: f.temp_bytes).temp_bytes == pytest.approx(
            2 * MB, 0.05
        )
        loop.stop()


@linux_only
@pytest.mark.parametrize("scene", ["traffic", "mounts"])
def test_in_namespaces_of_its_own(kairos, scene):
    require_root("make a network and mounts that nothing else sees")
    program("ip")
    command = [
        program("unshare"),
        "--net",
        "--mount",
        sys.executable,
        "-m",
        "tests.exporter.namespaced",
    ]
    subprocess.run(
        [*command, scene, kairos.root / "inner"],
        check=True,
        timeout=120,
        cwd=Path(__file__).parents[2],
    )
