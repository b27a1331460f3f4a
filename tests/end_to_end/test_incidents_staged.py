"""Reported incidents, scaled down and staged with real processes against the real daemon."""

import json
import os

import pytest

from kairos_core.units import MB
from tests.support.culprits.scene import git, has_ended, is_paused
from tests.support.hurry import QUICK
from tests.support.waiting import wait_for

pytest_plugins = ["tests.support.culprits.fixtures"]

EAGER_GLANCE = {"grace": 0, "check_every": "0.3s", "measure_every": 0}


def start(scene, human, **settings):
    scene.kairos.configure(**QUICK)
    scene.kairos.configure(channels={"ops": {"webhook": human.url}})
    scene.kairos.configure(**settings)
    return scene.kairos.start()


def words(alert):
    return " ".join(alert["annotations"].get(key, "") for key in ("description", "advice"))


@pytest.mark.parametrize("filesystem", ["disk", "tmpfs"])
def test_task_outputs_that_flood_a_disk_are_named_by_half_way_and_nothing_is_signalled(
    small_scene, human, filesystem
):
    """anthropics/claude-code#41737"""
    machine = small_scene.kairos
    disk = getattr(machine, filesystem)(300 * MB)
    floors = {"floors": {"disk": {"short": "1TB"}}}
    rules = {"runaway": {"lasts": "2s"}, "disk": {"floor": "10GB"}}
    start(small_scene, human, unusual_use=floors, machine=rules)
    agent = small_scene.agent("api", base=disk)
    free = machine.free_space(disk)
    # They stop at half of it, and a runaway is one only while it is still going.
    writers = [agent.load("task", "write", free / 60, free / 4) for _ in range(2)]

    message = human.wait_for("Runaway")
    ask = agent.message("Kairos ask")

    assert message["severity"] == "critical"
    for output in ("tasks/0.output", "tasks/1.output"):
        assert output in message["body"]
        assert output in ask
    assert "Growing" in message["body"] or filesystem == "tmpfs"
    wait_for(lambda: machine.free_space(disk) < 0.51 * free, "the writers to finish unhindered")
    assert not any(map(is_paused, writers))
    assert not (machine.home.state / "paused").exists()


def test_a_tool_that_rewrites_its_own_log_in_every_session_is_flagged_once_and_not_as_filling(
    scene, human
):
    """openai/codex#28224"""
    program = "import os,time\nlog=os.open('log.db',os.O_WRONLY|os.O_CREAT)\nfor _ in range(999):"
    program += "\n os.pwrite(log,b'x'*2**20,0);os.fdatasync(log);time.sleep(0.1)"
    rules = {"ceiling": "8MB", "floors": {"disk": {"short": "1TB"}}}
    tools = [{"name": "scribe", "command": r"/scribe\b"}]
    start(scene, human, unusual_use=rules, sessions={"tools": tools})
    for name in ("api", "web"):
        tool = scene.load("scribe")[0]
        scene.kairos.spawn([tool, "-c", program], cwd=scene.kairos.project(name))

    for name in ("api", "web"):
        alert = scene.alert("UnusualUse", f"In {name} the tool itself is the cause")
        assert alert["labels"]["rule"] == "ceiling"
        assert f"{name}/log.db" in words(alert)
    alerts = scene.kairos.api.get_all("/api/v1/alerts")
    assert [alert["labels"]["alertname"] for alert in alerts] == ["UnusualUse"] * 2
    assert scene.kairos.api.get_all("/api/v1/asks") == []


def test_idle_sessions_that_leak_are_each_flagged_with_the_advice_to_restart(scene, human):
    """anthropics/claude-code#18859"""
    faster = {"sample_interval": "0.25s", "history": {"step": "0.25s"}}
    start(scene, human, unusual_use={"leak": {"span": "0.5s", "rise": "1MB"}}, **faster)
    names = ["api", "web", "docs", "jobs"]
    for name in names:
        scene.agent(name).leak(5 * MB, 200 * MB)

    for name in names:
        assert scene.alert("UnusualUse", f"Restart {name}")["labels"]["rule"] == "leak"
    assert scene.kairos.api.get_all("/api/v1/asks") == []


def test_a_search_that_eats_the_memory_is_named_with_a_quarter_left(small_scene, human):
    """anthropics/claude-code#86942"""
    limited = small_scene.kairos.limit_memory(600 * MB)
    start(small_scene, human, machine={"runaway": {"lasts": "2s"}})
    agent = small_scene.agent("api", prefix=limited)
    # It stops short of three quarters, and a runaway is one only while it is still going.
    search = agent.load("ugrep", "hoard", 18 * MB, 0.72 * 600 * MB)

    message = human.wait_for("Runaway")

    assert message["severity"] == "critical"
    assert f"pid {search}" in message["body"].partition('"ugrep"')[2]
    assert not is_paused(search)


def test_an_output_file_left_in_tmpfs_is_named_as_memory_and_blamed_on_no_live_session(
    small_scene, human
):
    """anthropics/claude-code#40108"""
    machine = small_scene.kairos
    limited, tmpfs = machine.limit_memory(400 * MB), machine.tmpfs(400 * MB)
    machine.environment["TMPDIR"] = str(tmpfs)
    gone = small_scene.agent("api", prefix=limited)
    writer = gone.run("head", "-c", 355 * MB, "/dev/zero")
    wait_for(lambda: has_ended(writer), "the output to be written")
    gone.end()
    small_scene.agent("web", prefix=limited)
    start(small_scene, human, machine={"memory": {"short_for": "2s"}})

    alert = small_scene.alert("MemoryShort")

    output = gone.temp_folder / "tasks/0.output"
    assert f'takes memory: "{output}" (355 MB, a leftover of an ended session)' in words(alert)
    assert json.loads(alert["annotations"]["blamed"]) == {}
    assert machine.api.get_all("/api/v1/asks") == []
    [left] = machine.json("leftovers")
    assert (left["path"], left["in_memory"]) == (str(gone.temp_folder), True)


def test_the_holder_of_deleted_files_is_named_and_deleting_is_said_not_to_help(small_scene, human):
    """openai/codex#25815"""
    machine = small_scene.kairos
    disk = machine.disk(100 * MB)
    free = machine.free_space(disk)
    agent = small_scene.agent("api", base=disk)
    holder = agent.load("indexer", "hold_deleted", 0.85 * free, disk / "index.tmp")
    wait_for(
        lambda: (
            not machine.inside(disk / "index.tmp").exists() and machine.free_space(disk) < free / 5
        )
    )
    start(small_scene, human, machine={"disk": {"floor": "50MB"}})

    alert = small_scene.alert("DiskLow", str(disk))

    assert f'Deleted but still open: "{disk}/index.tmp"' in words(alert)
    assert "Deleting will not help" in words(alert)
    assert f'only when "indexer", pid {holder}' in words(alert)


def test_servers_that_outlived_their_sessions_make_one_alert_and_stop_with_one_command(
    scene, human
):
    """anthropics/claude-code#26658"""
    servers = []
    for name in ("api", "web", "docs", "jobs"):
        agent = scene.agent(name)
        servers += [agent.run("sleep", 600) for _ in range(20)]
        agent.end()
    in_use = scene.agent("live").run("sleep", 600)
    start(scene, human, leftovers=EAGER_GLANCE)

    alert = scene.alert("Leftovers", "80 processes")

    assert alert["labels"]["severity"] == "medium"
    assert all(f"{name} (20 processes" in words(alert) for name in ("api", "web", "docs", "jobs"))
    assert len(scene.kairos.api.get_all("/api/v1/alerts")) == 1
    assert "`kairos stop --leftovers`" in words(alert)
    scene.kairos.run("stop", "--leftovers", input="y\n")
    assert all(map(has_ended, servers))
    assert not has_ended(in_use)
    wait_for(lambda: not scene.kairos.api.get_all("/api/v1/alerts"), "the glance to end")


def test_detached_browsers_are_charged_to_their_session_and_not_to_the_users_own(scene, human):
    """microsoft/playwright-cli#460"""
    browser = scene.load("chrome", "hold", 30 * MB)
    own = scene.kairos.spawn(browser, cwd=scene.kairos.project("api"))
    agent = scene.agent("api")
    detached = scene.kairos.root / "detached"
    for _ in range(4):
        launcher = agent.run("sh", "-c", f'"$@" & echo $! >> {detached}', "sh", *browser)
        wait_for(lambda: has_ended(launcher))  # noqa: B023
    pids = {scene.adopt(int(pid)) for pid in detached.read_text().split()}
    start(
        scene,
        human,
        unusual_use={"windows": {"short": "1s"}, "floors": {"memory": {"short": "120MB"}}},
    )

    alert = scene.alert("UnusualUse", "4 processes")

    largest = json.loads(alert["annotations"]["evidence"])["commands"][0]
    assert (largest["name"], set(largest["pids"])) == ("chrome", pids)
    assert 120 * MB <= largest["memory_bytes"] < 150 * MB
    assert own.pid not in pids


def test_a_server_that_grows_after_its_session_is_measured_and_named_by_port_but_left_running(
    scene, human
):
    """anthropics/claude-code#43944"""
    rules = {"windows": {"short": "1s"}, "floors": {"memory": {"short": "60MB"}}}
    start(scene, human, unusual_use=rules, leftovers=EAGER_GLANCE | {"memory": "60MB"})
    agent, port, go = scene.agent("site"), scene.kairos.root / "port", scene.kairos.root / "go"
    later = f'until [ -e {go} ]; do sleep 0.05; done; exec "$@"'
    server = agent.run("sh", "-c", later, "sh", *scene.load("vite", "serve", 80 * MB, port))
    wait_for(lambda: scene.kairos.api.get_all("/api/v1/sessions"), "the session to be seen")
    agent.end()
    go.touch()

    for name in ("UnusualUse", "Leftovers"):
        alert = scene.alert(name, "Listening")
        assert f'port {port.read_text()} ("vite")' in words(alert)
        assert "kairos stop --leftovers" in words(alert)
    assert not is_paused(server)


def test_abandoned_worktrees_are_listed_with_their_unsaved_work_and_none_is_deleted(scene):
    """anthropics/claude-code#63087"""
    repository = scene.repository("api")
    trees = [scene.worktree(repository, f".claude/worktrees/agent-{n}") for n in range(27)]
    (repository / ".git/info/exclude").write_text("build.bin\n")
    for number, tree in enumerate(trees, 1):
        (tree / "build.bin").write_bytes(os.urandom(number * 20_000))
    (trees[3] / "notes.txt").write_text("not committed")
    git(trees[5], "commit", "--allow-empty", "--message", "Not pushed")

    listed = {each["path"]: each for each in scene.kairos.json("leftovers")}
    scene.kairos.run("leftovers", "--remove-temp", "--yes")

    assert list(listed) == [str(tree) for tree in reversed(trees)]
    for number, tree in enumerate(trees):
        left = listed[str(tree)]
        assert left["size_bytes"] == pytest.approx((number + 1) * 20_000, abs=17_000)
        assert (left["uncommitted"], left["unpushed"]) == (number == 3, number == 5)
        assert (tree / "build.bin").exists()


def test_an_ask_lists_only_what_the_session_owns_and_forbids_killing_by_name(scene, human):
    """anthropics/claude-code#53229"""
    rules = {"windows": {"short": "1s"}, "floors": {"memory": {"short": "60MB"}}}
    project = scene.kairos.project("api")
    gateway = scene.kairos.spawn(scene.load("node", "hold", 90 * MB), cwd=project)
    scene.kairos.spawn(scene.load("postgres", "hold", 90 * MB), cwd=project)
    start(scene, human, unusual_use=rules)
    agent = scene.agent("api")
    own = agent.load("node", "hold", 70 * MB)

    ask = agent.message("Kairos ask")

    assert f"pid {own})" in ask
    assert f"pid {gateway.pid})" not in ask
    assert "postgres" not in ask
    assert "Never kill by name" in ask
