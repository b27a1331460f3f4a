import subprocess
import threading

import psutil
import pytest
from prometheus_client import CollectorRegistry, generate_latest

from kairos_core.errors import UnavailableError
from kairos_exporter.watchers.command import CommandWatcher
from tests.support.repos import make_repo, write
from tests.support.tools import program
from tests.support.waiting import wait_for
from tests.support.watching import types


def command(name, text, **fields):
    return {"id": name, "type": "command", "command": text} | fields


def test_hanging_commands_hold_up_no_other_watch_and_end_with_kairos(watch, clock, tmp_path):
    pids = tmp_path / "pids"
    hanging = [command(f"h{n}", f"echo $$ >> {pids}; exec sleep 600") for n in range(3)]
    watching = watch(*hanging, command("quick", "false"))

    def judged():
        clock.advance(0.25)
        watching.watchers.tick()
        watching.rules.judge()
        return pids.exists() and len(pids.read_text().split()) == 3 and watching.firing

    [alert] = wait_for(judged)
    assert alert.labels["watch"] == "quick"
    watching.stop()
    wait_for(lambda: not any(psutil.pid_exists(int(pid)) for pid in pids.read_text().split()))


def test_a_look_stuck_in_the_kernel_is_an_alert(watch, clock, monkeypatch):
    stuck, released = threading.Event(), threading.Event()
    monkeypatch.setattr(CommandWatcher, "look", lambda self: [stuck.set(), released.wait()][:0])
    watching = watch(command("mount", "true"))
    watching.watchers.tick()
    stuck.wait()
    clock.advance(301)
    watching.rules.judge()
    released.set()
    assert "mount hanging" in watching.firing[0].annotations["error"]


def test_each_watch_keeps_its_own_interval(watch, tmp_path):
    often, seldom = tmp_path / "often", tmp_path / "seldom"
    watching = watch(
        command("a", f"echo >> {often}", interval="1m"), command("b", f"echo >> {seldom}")
    )
    for _ in range(11):
        watching.look(60)
    assert (len(often.read_text()), len(seldom.read_text())) == (11, 2)


def test_an_edited_watch_looks_at_once_and_a_removed_one_ends_its_alert(watch, home):
    watching = watch(command("a", "true"), command("b", "false"))
    watching.look()
    watching.configure(command("a", "false"))
    assert [alert.labels["watch"] for alert in watching.look(1)] == ["a"]
    watching.configure()
    assert watching.look(1) == []
    watching.stop()
    assert not (home.state / "watchers.json").exists()


def test_with_no_watches_there_is_no_thread_and_no_file(watch, home):
    watching = watch(command("a", "true"))
    watching.configure()
    assert watching.watchers.tick() == 10
    assert (watching.watchers.is_busy, watching.look()) == (False, [])
    assert list(home.state.iterdir()) == []


@pytest.mark.parametrize("notebook", ["kept", "damaged"])
def test_a_restart_neither_ends_an_alert_nor_starts_it_again(watch, home, notebook):
    watching = watch(command("a", "false"))
    [before] = watching.look()
    watching.stop()
    if notebook == "damaged":
        (home.state / "watchers.json").write_text("[1")
    watching.start()
    watching.rules.judge()
    [after] = watching.look()
    assert after.starts_at == before.starts_at
    assert after.ends_at > before.ends_at
    assert not any(alert.resolved for alert in watching.received)


def test_an_end_is_sent_when_the_responder_is_back(watch, tmp_path):
    watching = watch(command("a", f"test -e {tmp_path}/mended"))
    watching.look()
    watching.is_reachable = False
    (tmp_path / "mended").touch()
    watching.look()
    watching.restart()
    watching.is_reachable = True
    assert watching.look() == []


def test_an_exporter_that_is_away_is_no_recovery(watch):
    def away():
        raise UnavailableError("the exporter is away")

    watching = watch(command("a", "false"))
    watching.look()
    watching.readings = away
    assert types(watching.look()) == ["command"]


def test_doctor_tells_a_watch_that_cannot_run_from_one_that_has_found_something(watch):
    watching = watch(command("a", "true"), command("b", "false"), command("c", "no-such-program"))
    watching.look()
    assert [check.status for check in watching.watchers.checks()] == ["ok", "warning", "problem"]


def scrape(watch, tmp_path):
    write(make_repo(tmp_path / "site") / "new", "")
    watching = watch(
        {"id": "site", "type": "git", "path": tmp_path / "site"},
        {"id": "log", "type": "agent_logs", "paths": [tmp_path / "site", tmp_path / "gone"]},
        {"id": "files", "type": "file_watch", "path": tmp_path / "site"},
        command("queue", "echo 7", alert_on="value > 9 || output contains 'x'"),
    )
    watching.reports.ended('odd "name"', watching.clock.now(), "failed")
    watching.look()
    registry = CollectorRegistry()
    registry.register(watching.watchers)
    return generate_latest(registry).decode()


def test_the_readings_are_series_and_what_is_unknown_is_left_out(watch, tmp_path):
    text = scrape(watch, tmp_path)
    assert 'kairos_watch_value{subject="",type="command",watch="queue"} 7.0' in text
    assert f'uncommitted_changes{{subject="{tmp_path}/site",type="git",watch="site"}} 1.0' in text
    assert f'kairos_watch_up{{subject="{tmp_path}/gone",type="agent_logs",watch="log"}} 0.0' in text
    assert text.count("kairos_watch_no_new_entries_seconds{") == 1
    assert "deploy_failures" not in text


def test_the_series_pass_promtool(watch, tmp_path):
    check = [program("promtool"), "check", "metrics"]
    done = subprocess.run(check, input=scrape(watch, tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
