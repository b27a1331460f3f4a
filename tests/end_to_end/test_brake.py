"""The brake, in the real daemon, against real runaways on a small disk and in a small memory."""

import time

import psutil
import pytest

from kairos_core.clock import rfc3339
from kairos_core.pauses import still_paused
from kairos_core.units import MB
from tests.support.culprits.loads import STEP, block
from tests.support.culprits.scene import is_paused
from tests.support.waiting import wait_for

pytest_plugins = ["tests.support.culprits.fixtures"]

HASTY = {"machine": {"runaway": {"lasts": "2s"}}}


def start(scene, human, *arguments, **settings):
    scene.kairos.configure(brake="pause", channels={"ops": {"webhook": human.url}}, **settings)
    return scene.kairos.start("up", *arguments)


def assert_growing(path):
    size = wait_for(lambda: path.exists() and path.stat().st_size)
    wait_for(lambda: path.stat().st_size > size, f"{path.name} to grow")


def claim_a_runaway(kairos, mount):
    """As anyone with the ingest token can."""
    labels = {"source": "kairos", "alertname": "Runaway", "rule": "runaway", "resource": "disk"}
    labels |= {"host": kairos.api.get("/api/v1/settings")["host"], "mount": str(mount)}
    alert = {"labels": labels, "endsAt": rfc3339(time.time() + 600)}
    kairos.api.send("POST", "/api/v2/alerts", [alert])


def test_a_writer_that_would_fill_a_disk_in_a_minute_is_paused_alone_and_resumes_unharmed(
    small_scene, human
):
    machine = small_scene.kairos
    disk = machine.disk(300 * MB)
    start(small_scene, human, sample_interval="5s")
    agent, free = small_scene.agent("api"), machine.free_space(disk)
    rate, size = free // 60, int(free // 60 * STEP)
    blocks = int(0.7 * free) // size
    command = small_scene.load("dump", "write", rate, blocks * size)
    shell = agent.run("sh", "-c", f'"$@" > {disk}/dump; :', "sh", *command)
    logger = agent.load("logger", "write", 20_000, 10 * MB, disk / "log")
    elsewhere = agent.load("backup", "write", rate, free, machine.root / "backup")

    told = human.wait_for("kairos resume")

    [writer] = [child.pid for child in psutil.Process(shell).children()]
    left = machine.free_space(disk) / free
    print(f"paused with {left:.0%} of the space left")
    assert left >= 1 / 3
    assert told["severity"] == "critical"
    assert is_paused(writer)
    assert not any(map(is_paused, (agent.pid, shell, logger, elsewhere)))
    assert_growing(machine.inside(disk / "log"))
    assert f'"dump" (pid {writer})' in agent.message("paused")

    machine.run(*told["body"].split("`kairos ")[1].split("`")[0].split(), "--yes")

    dump = machine.inside(disk / "dump")
    wait_for(lambda: dump.stat().st_size == blocks * size, "the writer to finish")
    with dump.open("rb") as file:
        assert all(file.read(size) == block(number, size) for number in range(blocks))
    assert still_paused(machine.home) == []


def test_a_process_that_would_take_the_memory_in_a_minute_is_paused_alone_and_resumes(
    small_scene, human
):
    machine = small_scene.kairos
    limit = 600 * MB
    limited = machine.limit_memory(limit)
    start(small_scene, human, sample_interval="5s")
    agent = small_scene.agent("api", prefix=limited)
    idle = agent.load("server", "hold", 20 * MB)
    ticker = agent.load("ticker", "tick", machine.root / "ticks")
    search = psutil.Process(agent.load("ugrep", "hoard", limit / 60, 0.8 * limit))

    human.wait_for("kairos resume")

    held = search.memory_info().rss
    print(f"paused at {held / limit:.0%} of the limit")
    assert held < 2 / 3 * limit
    assert is_paused(search.pid)
    assert not any(map(is_paused, (agent.pid, idle, ticker)))
    assert_growing(machine.root / "ticks")

    machine.run("resume", "api", "--yes")

    wait_for(lambda: search.memory_info().rss >= 0.8 * limit, "the search to finish")


@pytest.mark.parametrize("how", ["itself", "through short commands"])
def test_a_loop_that_writes_many_small_files_is_paused(small_scene, human, how):
    machine = small_scene.kairos
    tmpfs = machine.tmpfs(300 * MB)
    start(small_scene, human, **HASTY)
    agent = small_scene.agent("api")
    if how == "itself":
        loop = agent.load("scatter", "scatter", 15 * MB, 290 * MB, tmpfs)
    else:
        step = f"head -c 1500000 /dev/urandom > {tmpfs}/$n; sleep 0.1"
        loop = agent.run("sh", "-c", f"for n in $(seq 190); do {step}; done")

    assert f"(pid {loop})" in human.wait_for("kairos resume")["body"]
    assert is_paused(loop)
    assert not is_paused(agent.pid)


def test_a_pause_outlives_a_crash_and_is_named_at_the_next_start_and_at_shutdown(
    small_scene, human
):
    machine = small_scene.kairos
    tmpfs = machine.tmpfs(200 * MB)
    daemon = start(small_scene, human, **HASTY)
    writer = small_scene.agent("api").load("dump", "write", 15 * MB, 195 * MB, tmpfs / "dump")
    wait_for(lambda: is_paused(writer), "the pause")

    machine.kill(daemon)
    daemon = machine.start()

    assert f"pid {writer}" in human.wait_for("The brake still holds")["body"]
    daemon.terminate()
    daemon.wait()
    assert f'Still paused: "dump" (pid {writer})' in machine.output()
    machine.run("resume", "--yes")
    assert not is_paused(writer)


def test_observing_says_what_would_be_paused_and_pauses_nothing(small_scene, human):
    machine = small_scene.kairos
    tmpfs = machine.tmpfs(200 * MB)
    start(small_scene, human, "--observe", **HASTY)
    writer = small_scene.agent("api").load("dump", "write", 15 * MB, 195 * MB, tmpfs / "dump")

    wait_for(lambda: f'would pause in api: "dump" (pid {writer})' in machine.output())

    assert not is_paused(writer)
    assert not (machine.home.state / "paused").exists()


def test_neither_a_false_alert_nor_an_outsiders_runaway_pauses_a_session(small_scene, human):
    machine = small_scene.kairos
    tmpfs = machine.tmpfs(400 * MB)
    start(small_scene, human, **HASTY)
    download = small_scene.agent("api").load("curl", "write", MB, 60 * MB, tmpfs / "download")
    claim_a_runaway(machine, tmpfs)
    downloaded = machine.inside(tmpfs / "download")
    wait_for(lambda: downloaded.exists() and downloaded.stat().st_size > 4 * MB)

    outsider = small_scene.load("dump", "write", 40 * MB, 300 * MB, tmpfs / "dump")
    machine.spawn(outsider, cwd=machine.project("api"))

    wait_for(lambda: machine.free_space(tmpfs) < 100 * MB, "the outsider to finish")
    assert not is_paused(download)
    assert not (machine.home.state / "paused").exists()
