import json
from dataclasses import replace

import pytest

from kairos_core.ask_policy import occasions
from kairos_core.evidence import Command
from kairos_core.features import Status
from kairos_core.resources import Resource
from kairos_core.units import DAY, GB, HOUR, MB, MINUTE
from tests.support.history import fill_history
from tests.support.rules import Rig
from tests.support.settings import settings_from


@pytest.fixture
def rig(home, clock):
    rig = Rig(home, clock)
    rig.session("api")
    rig.run(MINUTE)
    return rig


@pytest.fixture
def writing(rig):
    rig.session("api", disk_write_rate=5 * MB)
    rig.run(10 * MINUTE)
    assert len(rig.firing()) == 1
    return rig


def test_an_alert_states_the_use_beside_the_usual_that_was_stored(home, clock):
    fill_history(home, ["api"], clock.now(), days=0.2)
    rig = Rig(home, clock)
    rig.session("api", disk_write_rate=5 * MB)
    rig.run(12 * MINUTE)

    (alert,) = rig.firing()
    assert alert.labels == {
        "source": "kairos",
        "host": rig.settings.host,
        "alertname": "UnusualUse",
        "type": "unusual_use",
        "session": "api",
        "name": "api",
        "project": "api",
        "resource": "disk",
        "rule": "above_usual",
        "severity": "medium",
        "worse": "0",
    }
    ratio = alert.figure("value") / alert.figure("usual")
    assert alert.title == f"api: disk writes {ratio:.0f}x its usual"
    assert "GB over the last 10 minutes; its usual is" in alert.annotations["description"]


def test_a_lease_is_renewed_before_it_runs_out(writing):
    for _ in range(20):
        writing.run(2 * MINUTE)
        assert writing.received[-1].ends_at > writing.clock.now() + 10 * MINUTE


def test_a_recovery_is_dated_from_when_the_use_fell(writing):
    fell = writing.clock.now()
    writing.session("api")
    writing.run(11 * MINUTE)

    (ended,) = writing.resolved()
    assert ended.ends_at == fell
    assert "unrecovered" not in ended.annotations


def test_an_episode_outlives_a_crash_and_is_still_the_same_use(writing):
    (before,) = writing.firing()
    writing.start()
    writing.reset_counters()
    writing.run(20 * MINUTE)

    assert not writing.resolved()
    assert {(a.key, a.starts_at) for a in writing.received} == {(before.key, before.starts_at)}
    assert occasions(writing.firing()[0]) == occasions(before)


def test_use_that_recovered_before_a_restart_does_not_fire_again(rig):
    rig.session("api", disk_write_rate=100 * MB)
    rig.run(10 * MINUTE)
    rig.session("api")
    rig.run(11 * MINUTE)
    rig.start()
    rig.session("api", disk_write_rate=1.5 * MB)
    rig.run(10 * MINUTE)
    assert not rig.firing()


def test_use_whose_alert_was_ended_unrecovered_still_counts_after_a_restart(writing):
    writing.settings = settings_from("unusual_use: {enabled: false}")
    writing.run(MINUTE)
    writing.settings = settings_from("")
    writing.start()
    writing.run(2 * MINUTE)
    assert writing.firing()


def test_a_resolution_waits_for_the_responder_even_across_a_restart(writing):
    writing.responder_up = False
    writing.session("api")
    writing.run(15 * MINUTE)
    assert Status.PROBLEM in [check.status for check in writing.rules.checks()]

    writing.responder_up = True
    writing.start()
    writing.run(5 * MINUTE)
    assert len(writing.resolved()) == 1


def test_sleep_neither_resolves_nor_loses_an_alert(writing):
    writing.session("api")
    writing.clock.sleep(9 * HOUR)
    writing.run(5 * MINUTE)

    (alert,) = writing.firing()
    assert alert.ends_at > writing.clock.now()


def test_a_counter_that_leaps_over_a_gap_or_begins_again_is_not_use(rig):
    rig.session("api", disk_write_rate=500 * MB)
    rig.clock.sleep(HOUR)
    rig.run(30)
    rig.session("api")
    rig.run(5 * MINUTE)
    rig.reset_counters()
    rig.run(5 * MINUTE)

    assert not rig.received
    assert {round(v) for v in rig.rules.chart(Resource.DISK, DAY, "api").values if v} == {1000}


def test_a_clock_set_back_resolves_nothing_and_blinds_nothing(writing):
    writing.clock.sleep(-2 * HOUR)
    writing.session("web", cpu_cores=4)
    writing.run(12 * MINUTE)

    assert not writing.resolved()
    assert sorted(alert.labels["session"] for alert in writing.firing()) == ["api", "web"]


def test_a_dead_exporter_is_an_alert_of_its_own_and_resolves_no_other(writing):
    writing.exporter_up = False
    writing.run(90)
    assert not writing.firing("ExporterDown")
    writing.run(30 * MINUTE)
    assert [alert.severity for alert in writing.firing("ExporterDown")] == ["high"]

    writing.exporter_up = True
    writing.run(MINUTE)
    assert [alert.name for alert in writing.resolved()] == ["ExporterDown"]


def test_an_exporter_that_repeats_one_sample_is_dead_too(rig):
    rig.clock.advance(3 * MINUTE)
    rig.rules.tick()
    assert rig.firing("ExporterDown")


def test_what_an_ended_session_left_is_not_asked_and_its_alert_ends_when_it_is_gone(writing):
    writing.session("api", disk_write_rate=5 * MB, ended=True)
    writing.run(MINUTE)
    (alert,) = writing.firing()
    assert alert.labels["cause"] == "leftovers"
    assert occasions(alert)[0].futile

    del writing.use["api"]
    writing.run(2 * MINUTE)
    assert writing.resolved()[0].annotations["unrecovered"] == "The session ended."


def test_a_shared_daemon_is_flagged_but_never_asked(rig):
    rig.session("daemon", cpu_cores=4, shared=True)
    rig.run(12 * MINUTE)
    assert occasions(rig.firing()[0])[0].futile


def test_switching_detection_off_ends_a_sessions_alert_without_calling_it_recovered(writing):
    writing.settings = settings_from("unusual_use: {enabled: false}")
    writing.run(MINUTE)
    assert "switched off" in writing.resolved()[0].annotations["unrecovered"]


def test_raising_a_floor_above_the_use_lets_its_alert_end(writing):
    floors = "{disk: {short: 20GB, hour: 100GB, day: 2TB}}"
    writing.settings = settings_from(f"unusual_use: {{floors: {floors}, ceiling: 9TB}}")
    writing.run(11 * MINUTE)
    assert not writing.firing()


def test_the_cpu_floor_is_three_quarters_of_a_small_machine(rig):
    rig.memory(cpu_cores=2)
    rig.session("api", cpu_cores=1.45)
    rig.session("web", cpu_cores=1.55)
    rig.run(12 * MINUTE)
    assert [alert.labels["session"] for alert in rig.firing()] == ["web"]


def test_earlier_sessions_in_the_project_lend_their_usual_before_the_others(rig):
    for number in range(4):
        rig.session(f"old-{number}", project="shop", disk_write_rate=1.5 * MB)
        rig.run(50 * MINUTE, 60)
        del rig.use[f"old-{number}"]
    rig.run(2 * HOUR, 60)
    rig.session("new", project="shop", disk_write_rate=4 * MB)
    rig.session("stranger", disk_write_rate=4 * MB)
    rig.run(15 * MINUTE)
    assert [alert.labels["session"] for alert in rig.firing()] == ["stranger"]


def test_a_jump_of_one_sample_names_the_commands_of_that_moment(rig):
    rig.run(20 * MINUTE)
    rig.command_list = (Command("pytest", "api", (7,), memory_bytes=5 * GB),)
    rig.session("api", memory_bytes=5.2 * GB)
    rig.memory(memory_pressure=1)
    rig.run(5, 5)
    rig.command_list = ()
    rig.session("api")
    rig.memory(memory_pressure=0)
    rig.run(MINUTE, 5)

    (alert,) = rig.firing()
    assert (alert.title, alert.severity) == ("api: memory jumped to 5.2 GB", "high")
    assert json.loads(alert.annotations["evidence"])["peak_commands"][0]["name"] == "pytest"
    assert not occasions(alert)[0].futile


@pytest.mark.parametrize(
    ("size", "free", "held", "fires"),
    [
        (200, 11, 12, False),
        (200, 9, 0.99, False),
        (200, 9, 1, True),
        (2000, 39, 3.9, False),
        (2000, 39, 4, True),
    ],
)
def test_a_temp_folder_counts_when_it_is_large_and_the_disk_low(rig, size, free, held, fires):
    rig.mount(size_bytes=size * GB, free_bytes=free * GB)
    rig.session("api", temp_bytes=held * GB)
    rig.run(2 * MINUTE)
    titles = [alert.title for alert in rig.firing("TempFolder")]
    assert titles == ([f"api holds {held} GB in its temp folder"] if fires else [])


@pytest.mark.parametrize(("used", "fires"), [(7.9, False), (8.1, True)])
def test_pressure_is_a_shortage_only_with_swap_nearly_spent(rig, used, fires):
    rig.memory(memory_pressure=1, swap_total_bytes=10 * GB, swap_used_bytes=used * GB)
    rig.run(11 * MINUTE)
    assert bool(rig.firing("MemoryShort")) == fires


def test_many_alerts_at_once_all_go_out_though_evidence_is_rationed(rig):
    for number in range(9):
        rig.session(f"s{number}", disk_write_rate=5 * MB)
    rig.run(12 * MINUTE)
    assert len(rig.firing()) == 9


def test_an_alert_goes_on_under_a_new_host_name(writing):
    writing.settings = writing.settings.model_copy(update={"host": "renamed"})
    writing.start()
    writing.run(2 * MINUTE)
    assert [alert.labels["host"] for alert in writing.firing()] == ["renamed"]


def test_the_history_of_an_ended_session_is_pruned(rig):
    rig.run(5 * MINUTE)
    del rig.use["api"]
    rig.clock.sleep(8 * DAY + HOUR)
    rig.run(2 * MINUTE)

    assert not rig.rules.recorded()
    assert [row["id"] for row in rig.rules.database.query("SELECT id FROM sessions")] == [""]


def test_usuals_and_thresholds_are_metrics(home, clock):
    fill_history(home, ["api"], clock.now(), days=0.2)
    rig = Rig(home, clock)
    rig.session("api")
    rig.run(MINUTE)

    found = {s.name: s.value for metric in rig.rules.collect() for s in metric.samples}
    assert 0.3 * GB < found["kairos_session_usual_memory_bytes"] < 0.5 * GB
    assert found["kairos_session_threshold_memory_bytes"] == 2 * GB


def test_sampling_ten_times_a_second_keeps_no_more_samples_than_once_a_second(rig):
    before = len(rig.rules._evaluator.history.rooms["/"].recent.times)
    rig.run(20, 0.1)
    assert len(rig.rules._evaluator.history.rooms["/"].recent.times) <= before + 22


def test_a_mount_that_goes_away_ends_its_alert(rig):
    rig.mounts["/data"] = replace(rig.mounts["/"], mount="/data", free_bytes=GB)
    rig.run(MINUTE)
    del rig.mounts["/data"]
    rig.run(2 * MINUTE)
    assert "unmounted" in rig.resolved()[0].annotations["unrecovered"]
