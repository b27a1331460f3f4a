import json
from pathlib import Path

import pytest
import tzlocal
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos_core import jobs
from kairos_core.errors import RefusedError
from kairos_core.units import DAY, HOUR
from kairos_exporter.watchers import openclaw
from tests.support.repos import write
from tests.support.watching import types


@pytest.fixture(autouse=True)
def machine_in_utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    tzlocal.reload_localzone()


def report(watching, error="exited with status 1: no route", name="backup"):
    watching.reports.ended(name, watching.clock.now(), error)
    return watching.look(2)


def test_a_third_failure_in_a_row_alerts_at_once_and_a_second_does_not(watch):
    watching = watch(type="cron_health", alert_on="consecutive_failures > 2")
    watching.look()
    assert report(watching) == report(watching) == report(watching, "") == []
    assert report(watching) == report(watching) == []
    [alert] = report(watching)
    assert (alert.title, alert.severity) == ("Job backup failed 3 times in a row", "high")
    assert {"type": "cron_failure", "job": "backup", "watch": "w"}.items() <= alert.labels.items()
    assert alert.annotations["consecutive"] == "3"
    assert "no route" in alert.annotations["description"]

    [later] = report(watching)
    assert (later.key, later.starts_at) == (alert.key, alert.starts_at)
    assert report(watching, "") == []


def test_jobs_are_watched_though_the_settings_name_no_watch_for_them(watch):
    watching = watch(type="command", command="true")
    assert [types(report(watching)) for _ in range(3)] == [[], [], ["cron_failure"]]
    watching.reports.forget("backup")
    assert watching.look(2) == []


def test_a_watch_can_take_only_some_jobs(watch):
    watching = watch(type="cron_health", jobs="db-*", alert_on="consecutive_failures")
    assert report(watching, name="mail") == []
    assert types(report(watching, name="db-dump")) == ["cron_failure"]


def test_a_run_is_missed_after_its_grace_and_only_since_its_schedule_was_known(watch):
    watching = watch(type="cron_health", schedules={"backup": "0 3 * * *"})
    assert watching.look(0) == watching.look(15 * HOUR + 600) == []
    [alert] = watching.look()
    assert (alert.title, alert.annotations["missed"]) == ("Job backup missed 1 run", "1")
    assert watching.look(DAY)[0].annotations["missed"] == "2"
    assert report(watching, "") == []


@pytest.mark.parametrize("gap", ["sleep", "restart"])
def test_a_run_due_while_nothing_was_watching_is_not_missed(watch, gap):
    watching = watch(type="cron_health", schedules={"backup": "0 3 * * *"})
    watching.look(0)
    watching.look(11 * HOUR)
    getattr(watching, gap)(8 * HOUR)
    assert watching.look(HOUR) == []
    watching.restart()
    assert watching.look(HOUR) == []
    assert watching.look(DAY)[0].annotations["missed"] == "1"


def test_a_long_run_is_not_missed_but_one_that_never_ends_is(watch, clock):
    watching = watch(type="cron_health")
    watching.reports.started("sync", clock.now(), "0 * * * *")
    watching.look(0)
    for _ in range(5):
        assert watching.look(HOUR) == []
        watching.reports.started("sync", clock.now())
    [alert] = watching.look(1.5 * HOUR)
    assert "missed 6 runs and has been running" in alert.title


def test_a_bad_schedule_in_a_crontab_is_an_alert(watch, clock):
    watching = watch(type="cron_health")
    watching.reports.started("backup", clock.now(), "0 25 * * *")
    [alert] = report(watching, "")
    assert (alert.labels["type"], "bad hour" in alert.annotations["error"]) == (
        "watcher_failed",
        True,
    )


def test_reports_are_limited_pruned_and_outlast_damage(watch, home, clock, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOBS", 2)
    watching = watch(type="cron_health")
    widest = "😀" * 100
    watching.reports.started(widest, clock.now(), "😀" * 500)
    for _ in range(120):
        watching.reports.ended(widest, clock.now(), "😀" * 5000)
    assert watching.reports.read()[0].consecutive_failures == 120
    report(watching, name="../../escape")
    with pytest.raises(RefusedError, match="--forget"):
        report(watching, name="third")
    files = list((home.state / "jobs").iterdir())
    assert [file.stat().st_size for file in files] == [jobs.REPORT_BYTES] * 2

    files[0].write_text('{"name": ')
    assert len(watching.reports.read()) == 1
    watching.look(401 * DAY)
    assert list((home.state / "jobs").iterdir()) == []


def install_openclaw(answer, status=0):
    stub = Path.home() / "bin" / "openclaw"
    write(stub.with_suffix(".json"), json.dumps(answer))
    write(stub, f'#!/bin/sh\n[ "$*" = "cron list --all --json" ] && cat "$0.json"; exit {status}')
    stub.chmod(0o755)


def openclaw_job(name, enabled=True, **state):
    return {"id": name, "name": name, "enabled": enabled, "state": state}


def test_openclaws_jobs_are_read_when_it_is_installed(watch, clock):
    watching = watch(type="cron_health")
    assert watching.look() == []
    failing = {"consecutiveErrors": 3, "lastError": "command exited with code 3"}
    listed = [
        openclaw_job("new"),
        openclaw_job("fine", consecutiveErrors=0),
        openclaw_job("switched-off", False, **failing),
        openclaw_job("failing", **failing),
        openclaw_job("given-up", False, autoDisabled={"reason": "errors"}, **failing),
        openclaw_job("late", nextRunAtMs=(clock.now() - HOUR) * 1000),
    ]
    install_openclaw({"jobs": listed, "hasMore": False})
    alerts = watching.look()
    assert [alert.labels["job"] for alert in alerts] == ["failing", "given-up", "late"]
    assert "code 3" in alerts[0].annotations["error"]

    install_openclaw({"ok": False, "error": {"message": "gateway closed"}}, status=1)
    assert watching.look() == watching.look(30) == watching.firing
    assert "gateway closed" in watching.look(30)[3].annotations["error"]
    install_openclaw({"jobs": listed[:2]})
    assert watching.look() == []


@pytest.mark.parametrize("answer", [[], {"jobs": {}}, {"jobs": [1]}, "text"])
def test_a_list_that_makes_no_sense_is_no_silent_pass(watch, answer):
    install_openclaw(answer)
    [alert] = watch(type="cron_health").look()
    assert "no list of jobs" in alert.annotations["error"]


def test_openclaw_jobs_past_the_limit_are_not_dropped_in_silence(watch, monkeypatch):
    monkeypatch.setattr(openclaw, "MAX_JOBS", 1)
    install_openclaw({"jobs": [openclaw_job("one"), openclaw_job("two")], "hasMore": False})
    watching = watch(type="cron_health")
    watching.look()
    assert any("only the first 1" in reading.caveat for reading in watching.readings())


STATE = "consecutiveErrors lastRunAtMs nextRunAtMs runningAtMs lastError autoDisabled"
odd = st.sampled_from([None, True, -1, 3, 1e299, -1e299, float("nan"), "", "3", "\ud800", [], {}])
odd_jobs = st.fixed_dictionaries(
    {"name": odd, "state": st.fixed_dictionaries(dict.fromkeys(STATE.split(), odd)) | odd},
    optional=dict.fromkeys(["id", "enabled", "status"], odd),
)


@settings(max_examples=25)
@given(listed=st.lists(odd_jobs, min_size=3, max_size=8))
def test_jobs_with_fields_of_any_kind_never_break_the_watch(watch, listed):
    install_openclaw({"jobs": listed})
    watching = watch(type="cron_health")
    assert "watcher_failed" not in types(watching.look())
