"""No test here reaches a real service manager: a recording script stands first on the PATH."""

import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from kairos_cli.service.launchd import Launchd
from kairos_cli.service.systemd import Systemd
from kairos_core.running import find_running
from tests.support.tools import program, require
from tests.support.waiting import wait_for

DEPLOY = Path(__file__).parents[2] / "deploy"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")


def stand_in(folder, name, then=""):
    """Returns a function that lists how it was called."""
    calls = folder / "calls"
    calls.touch()
    (folder / name).write_text(f'#!/bin/sh\necho "$*" >> {calls}\n{then}\n')
    (folder / name).chmod(0o755)
    return lambda: calls.read_text().splitlines()


def verify(unit):
    require(sys.platform == "linux", "systemd is Linux's")
    command = [program("systemd-analyze"), "--user", "verify", str(unit)]
    environment = os.environ | {"XDG_RUNTIME_DIR": os.environ["HOME"]}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def test_systemd_accepts_the_shipped_unit_and_one_with_awkward_paths(tmp_path):
    assert verify(DEPLOY / "systemd" / "kairos.service") == (0, "")
    python = tmp_path / "my $HOME 100%" / "python"
    python.parent.mkdir()
    python.symlink_to(sys.executable)
    unit = tmp_path / "kairos.service"
    unit.write_bytes(Systemd().definition([str(python), "up"], {"KAIROS_HOME": '/a"\nUser=x'}))
    assert verify(unit) == (0, "")
    python.unlink()
    assert "my $HOME 100%/python" in verify(unit)[1]


@linux_only
def test_install_starts_a_working_daemon_and_uninstall_removes_it(kairos, tmp_path):
    calls = stand_in(tmp_path, "systemctl")
    kairos.environment["PATH"] = f"{tmp_path}:{kairos.environment['PATH']}"
    kairos.environment["SECRET_KEY"] = "hunter2"
    kairos.environment["GEMINI_CLI_HOME"] = str(tmp_path)
    installing = kairos.spawn(["kairos", "service", "install"], stdout=subprocess.PIPE, text=True)
    wait_for(lambda: "--user restart kairos.service" in calls())
    unit = kairos.user_home / ".config/systemd/user/kairos.service"
    lines = [line.partition("=") for line in unit.read_text().splitlines()]
    [command] = [shlex.split(value[1:]) for key, _, value in lines if key == "ExecStart"]
    variables = (shlex.split(value)[0].split("=", 1) for k, _, value in lines if k == "Environment")
    kairos.spawn(command, env={"HOME": str(kairos.user_home), **dict(variables)})
    assert (
        f"running at {wait_for(lambda: find_running(kairos.home)).url}"
        in installing.communicate()[0]
    )
    assert "hunter2" not in unit.read_text()
    assert f"GEMINI_CLI_HOME={tmp_path}" in unit.read_text()
    assert "KillMode=process" in unit.read_text()

    kairos.run("service", "uninstall")
    assert calls()[-1] == "--user disable --now kairos.service"
    assert not unit.exists()


@linux_only
def test_a_manager_that_refuses_is_quoted_and_nothing_is_left(kairos, tmp_path):
    stand_in(tmp_path, "systemctl", "echo Failed to connect to bus; exit 1")
    kairos.environment["PATH"] = f"{tmp_path}:{kairos.environment['PATH']}"
    assert "Failed to connect to bus" in kairos.run("service", "install", status=1).stderr
    assert not list(kairos.user_home.rglob("kairos.service"))


def test_the_launchd_agent_is_the_shipped_one_with_the_full_command():
    shipped = plistlib.loads((DEPLOY / "launchd" / "kairos.monitor.plist").read_bytes())
    written = plistlib.loads(Launchd().definition(["/a <b>/python", "up"], {"PATH": "/bin"}))
    assert written.pop("ProgramArguments") == ["/a <b>/python", "up"]
    assert written.pop("EnvironmentVariables") == {"PATH": "/bin"}
    assert written.items() <= shipped.items()
    assert (written["KeepAlive"], written["AbandonProcessGroup"]) == (True, True)


def test_launchd_unloads_an_earlier_agent_before_it_loads_the_new_one(tmp_path, monkeypatch):
    loaded = tmp_path / "loaded"
    loaded.touch()
    script = f"case $1 in print) test -e {loaded};; bootout) rm {loaded};; esac"
    calls = stand_in(tmp_path, "launchctl", script)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    Launchd().start()
    domain = f"gui/{os.getuid()}"
    assert [call for call in calls() if not call.startswith("print")] == [
        f"bootout {domain}/kairos.monitor",
        f"enable {domain}/kairos.monitor",
        f"bootstrap {domain} {Path.home()}/Library/LaunchAgents/kairos.monitor.plist",
    ]
