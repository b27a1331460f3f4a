"""What a new user types first."""

import pytest

from kairos_cli.main import MODULES
from tests.support.waiting import wait_for


def with_a_session(kairos):
    kairos.session("api", "sleep", "600")
    return wait_for(lambda: kairos.json("sessions"))[0]


def test_up_prints_the_sessions_that_it_found_and_where_to_look_next(kairos):
    session = with_a_session(kairos)
    kairos.start()
    assert f"Kairos is running at {kairos.url()}" in kairos.output()
    assert f"api   run   {session['pid']}" in kairos.output()
    assert "kairos open" in kairos.output()


def test_sessions_says_the_same_with_and_without_the_daemon(kairos):
    alone = with_a_session(kairos)
    kairos.start()
    [served] = kairos.json("sessions")
    assert served.keys() == alone.keys()
    assert all(served[key] == alone[key] for key in ("id", "name", "tool", "pid"))


@pytest.mark.parametrize("command", ["asks", "alerts", "inbox"])
def test_a_stopped_daemon_is_one_clear_line(kairos, command):
    error = kairos.run(command, status=1).stderr
    assert error == "kairos: Kairos is not running; start it with `kairos up`\n"


def test_help_lists_every_command_and_a_slip_gets_a_suggestion(kairos):
    listed = {line.split()[0] for line in kairos.run("--help").stdout.splitlines() if line}
    assert set(MODULES) <= listed
    assert "did you mean 'sessions'?" in kairos.run("sesions", status=2).stderr


def test_doctor_says_what_is_measured_and_how_to_reach_a_session(kairos):
    with_a_session(kairos)
    for daemon_is in ("not running", "running at"):
        report = kairos.run("doctor").stdout
        assert f"daemon: {daemon_is}" in report
        assert "; measured: " in report
        assert "api: cannot be asked" in report
        assert "kairos inbox" in report
        if daemon_is == "not running":
            kairos.start()


def test_a_bad_edit_keeps_the_last_good_settings_and_says_so_until_it_is_mended(kairos):
    def firing():
        return "settings was not taken" in kairos.run("alerts").stdout

    kairos.configure(host="first")
    kairos.start()
    kairos.configure(host="second", sample_interval="soon")
    wait_for(firing)
    assert "sample_interval: 'soon' is not a duration" in kairos.output()
    assert kairos.api.get("/api/v1/settings")["host"] == "first"
    kairos.configure(sample_interval="1s")
    wait_for(lambda: not firing())
    assert kairos.api.get("/api/v1/settings")["host"] == "second"


def test_check_tells_settings_from_workflows_and_only_warns_of_a_missing_path(kairos):
    kairos.configure(watches=[{"id": "site", "type": "git", "path": "~/gone"}])
    assert "warning:" in kairos.run("check").stderr
    workflow = kairos.root / "mend.yaml"
    workflow.write_text("name: mend\nsteps:\n  - kind: shel\n")
    assert "mend.yaml:3" in kairos.run("check", str(workflow), status=2).stderr
    assert "No such file" in kairos.run("check", "nowhere.yaml", status=2).stderr
