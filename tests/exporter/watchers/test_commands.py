import pytest

from tests.support.watching import types


@pytest.fixture
def printed(tmp_path):
    return tmp_path / "printed"


def test_an_exit_status_fires_and_resolves(watch, printed, tmp_path):
    watching = watch(type="command", command="cat printed", path=tmp_path, severity="critical")
    [alert] = watching.look()
    assert (alert.title, alert.severity) == ("w: the command exited with status 1", "critical")
    assert "No such file" in alert.annotations["error"]
    printed.touch()
    assert watching.look() == []


@pytest.mark.parametrize(
    ("alert_on", "bad", "good"),
    [
        ("value > 100", "counting\n101\n", "100"),
        ("value >= 2gb", "2.5G", "900M"),
        ("output contains 'DEGRADED' && !failed", "state: DEGRADED", "state: ONLINE"),
    ],
)
def test_what_it_prints_is_held_against_a_limit(watch, printed, alert_on, bad, good):
    watching = watch(type="command", command=f"cat {printed}", alert_on=alert_on)
    printed.write_text(bad)
    assert types(watching.look()) == ["command"]
    printed.write_text(good)
    assert watching.look() == []


def test_a_spike_is_judged_by_a_usual_that_outlasts_a_restart(watch, printed):
    watching = watch(
        type="command", command=f"cat {printed}", alert_on="times_usual > 3", usual_after=4
    )
    for number in (10, 500, 12, 8):
        printed.write_text(str(number))
        assert watching.look() == []
    watching.restart()
    printed.write_text("55")
    [alert] = watching.look()
    assert alert.title == "w: the value is 55, 5x its usual 11"
    assert (alert.annotations["value"], alert.annotations["usual"]) == ("55", "11")
    printed.write_text("12")
    assert watching.look() == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"command": "./no-such-program"}, "cannot run"),
        ({"command": "sleep 60", "timeout": "0.1s"}, "did not finish"),
        ({"command": "echo many", "alert_on": "value > 1"}, "no number was printed"),
        ({"command": "echo many", "alert_on": "output > 1"}, "needs a number"),
        ({"command": "true", "path": "/no/such/folder"}, "/no/such/folder"),
    ],
)
def test_a_command_that_gives_no_verdict_is_an_alert_of_its_own(watch, fields, cause):
    [alert] = watch(type="command", **fields).look()
    assert (alert.labels["type"], alert.severity) == ("watcher_failed", "high")
    assert cause in alert.annotations["error"]
