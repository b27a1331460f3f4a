"""Incidents that people have reported, at their reported sizes, and ordinary work beside them."""

import json

import pytest

from kairos_core.ask_policy import PastAsk, decide, occasions
from kairos_core.evidence import Command, Evidence, File
from kairos_core.snapshot import ApplicationSample
from kairos_core.units import DAY, GB, HOUR, MB, MINUTE
from tests.support.rules import Rig


@pytest.fixture
def rig(home, clock):
    rig = Rig(home, clock, "history: {gap: 5m}")
    rig.session("api")
    rig.run(10 * MINUTE, 60)
    return rig


def critical(rig):
    return [alert for alert in rig.firing() if alert.severity == "critical"]


def asks(rig):
    """Whom the policy would have asked, had it seen each alert as it last stood."""
    past = []
    for alert in rig.received:
        for occasion in [] if alert.resolved else occasions(alert):
            own = [ask for ask in past if ask.occasion.session == occasion.session]
            if decide(occasion, own, alert.starts_at, rig.settings.asks).ask:
                past.append(PastAsk(alert.starts_at, occasion))
    return [ask.occasion.session for ask in past]


def test_output_files_taking_278_gb_in_ten_minutes_go_critical_with_half_left(rig):
    rig.mount(size_bytes=926 * GB, free_bytes=288 * GB)
    rig.clock.sleep(DAY)
    rig.run(MINUTE)
    rig.found = Evidence(files=(File("/tmp/tasks/a.output", 90 * GB, 460 * MB, session="api"),))
    rig.session("api", disk_write_rate=463 * MB)
    rig.run(10 * MINUTE, 5, fill=463 * MB, until=lambda: critical(rig))

    (alert,) = critical(rig)
    assert rig.mounts["/"].free_bytes > 144 * GB
    assert "a.output" in alert.annotations["description"]
    assert [each.session for each in occasions(alert)] == ["api"]


def test_a_night_of_steady_writing_is_asked_about_early_and_wakes_the_human_in_time(rig):
    rate = 2.9 * GB / MINUTE
    rig.mount(size_bytes=2000 * GB, free_bytes=1500 * GB)
    rig.clock.sleep(DAY)
    rig.session("api", disk_write_rate=rate)
    rig.run(10 * MINUTE, fill=rate)
    assert asks(rig) == ["api"]

    rig.run(9 * HOUR, 120, fill=rate, until=lambda: critical(rig))
    assert 20 * MINUTE <= rig.mounts["/"].free_bytes / rate <= 31 * MINUTE


def test_a_log_database_that_every_session_churns_is_put_down_to_the_tool(rig):
    for name in ("shop", "web", "docs"):
        rig.session(name, disk_write_rate=20 * MB, tool_write_rate=19.9 * MB)
    rig.run(2 * DAY, 300)

    assert len({(alert.key, alert.starts_at) for alert in rig.received}) == 3
    assert {(a.name, a.labels["cause"]) for a in rig.firing()} == {("UnusualUse", "tool")}
    assert "the tool itself" in rig.firing()[0].annotations["description"]
    assert not asks(rig)


def test_four_idle_sessions_that_leak_alike_are_each_flagged_within_three_hours(rig):
    rig.memory(memory_total_bytes=24 * GB)
    for minute in range(0, 180, 2):
        held = 0.3 * GB + 15 * GB * minute / (18 * 60)
        for name in "abcd":
            rig.session(name, memory_bytes=held, tool_memory_bytes=held)
        rig.run(2 * MINUTE, 120)

    assert sorted(alert.labels["session"] for alert in rig.firing()) == list("abcd")
    assert all("Restart" in alert.annotations["advice"] for alert in rig.firing())
    assert not asks(rig)


def test_a_search_that_eats_memory_goes_critical_with_a_quarter_left(rig):
    rig.memory(memory_available_bytes=19 * GB)
    rig.found = Evidence(commands=(Command("ugrep", "api", (7,), memory_bytes=12 * GB),))
    while not critical(rig):
        rig.session("api", memory_bytes=rig.use["api"]["memory_bytes"] + 5 * 235 * MB)
        rig.run(5, 5, take=235 * MB)
        assert rig.host.memory_available_bytes > 19 * GB / 4

    assert "ugrep" in critical(rig)[0].annotations["description"]
    assert list(json.loads(critical(rig)[0].annotations["blamed"])) == ["api"]


def test_a_core_that_spins_for_days_is_flagged_within_an_hour_once_and_never_called_normal(rig):
    rig.session("other")
    rig.session("api", cpu_cores=1)
    rig.run(HOUR, 60)
    assert len(rig.firing()) == 1

    rig.run(4 * DAY, 300)
    assert not rig.resolved()
    assert len({alert.annotations["use_began"] for alert in rig.received}) == 1
    assert asks(rig) == ["api"]


def test_a_file_that_an_ended_session_left_in_tmpfs_blames_no_live_session(rig):
    left = File("/tmp/x.output", 31 * GB, in_memory=True, session="gone", leftover=True)
    rig.found = Evidence(files=(left,))
    rig.memory(memory_total_bytes=61 * GB, memory_available_bytes=19.9 * GB, memory_pressure=1)
    rig.run(11 * MINUTE)

    (alert,) = rig.firing()
    assert "x.output" in alert.annotations["description"]
    assert "No live session" in alert.annotations["description"]
    assert not asks(rig)


def test_a_live_session_that_fills_tmpfs_is_found_by_its_files(rig):
    rig.mount("/tmp", filesystem="tmpfs", size_bytes=16 * GB, free_bytes=16 * GB)
    rig.found = Evidence(files=(File("/tmp/x.output", 6 * GB, in_memory=True, session="api"),))
    for taken in range(7):
        rig.mount("/tmp", free_bytes=(16 - taken) * GB)
        rig.run(5, 5)

    assert [each.session for each in occasions(critical(rig)[0])] == ["api"]


def test_a_session_that_writes_to_one_disk_is_not_blamed_while_another_session_fills_a_second(rig):
    for name in ("api", "web"):
        rig.session(name, disk_write_rate=200e6)
    rig.mount("/data", size_bytes=16 * GB, free_bytes=16 * GB)
    rig.found = Evidence(files=(File("/data/dump", 6 * GB, 200e6, session="web"),))
    for taken in range(7):
        rig.mount("/data", free_bytes=(16 - taken) * GB)
        rig.run(5, 5)

    assert {each.session for alert in critical(rig) for each in occasions(alert)} == {"web"}


@pytest.mark.parametrize(
    ("folder", "written", "falls", "role", "blamed_for"),
    [
        # It writes over its own files, while something unseen fills the other disk.
        ("/src", 30, {"/data": 10}, "other", []),
        ("/src", 30, {"/data": 10}, "session", []),
        ("/data/src", 30, {"/": 10}, "session", []),
        # It fills one disk, and something unseen the other.
        ("/src", 10, {"/": 10, "/data": 14}, "other", ["/"]),
        ("/src", 10, {"/": 20, "/data": 10}, "other", ["/data"]),
        # It alone writes, in files too small to be seen growing.
        ("/src", 10, {"/data": 10}, "other", ["/data"]),
        ("/data/src", 30, {"/data": 10}, "session", ["/data"]),
        ("/src", 30, {"/": 10}, "other", ["/"]),
    ],
)
def test_with_no_growing_file_in_sight_a_writer_is_blamed_only_for_the_disk_it_wrote_to(
    rig, folder, written, falls, role, blamed_for
):
    rig.mount("/data", role=role)
    rig.session("api", folder=folder, disk_write_rate=written * MB)
    rig.clock.sleep(DAY)
    for minute in range(30):
        for path in ("/", "/data"):
            free = 100 * GB - falls.get(path, 0) * MB * minute * MINUTE
            rig.mount(path, size_bytes=1000 * GB, free_bytes=free)
        rig.run(MINUTE, 60)

    alerts = rig.firing("DiskFilling")
    assert {alert.labels["mount"] for alert in alerts} == set(falls)
    assert [alert.labels["mount"] for alert in alerts if occasions(alert)] == blamed_for


def test_a_thousand_commands_a_minute_are_a_storm_only_when_they_go_on(rig):
    rig.session("api", starts_per_second=1000 / MINUTE)
    rig.run(14 * MINUTE)
    assert not rig.firing()

    rig.run(2 * MINUTE)
    (alert,) = rig.firing("Storm")
    assert (alert.annotations["counted"], round(alert.figure("value"))) == ("starts", 1000)


@pytest.mark.parametrize(
    ("use", "seconds", "fires"),
    [
        ({"descriptors": 9_999}, HOUR, False),
        ({"descriptors": 10_000}, 30, True),
        ({"connections": 199}, HOUR, False),
        ({"connections": 300}, 9 * MINUTE, False),
        ({"connections": 200}, 10 * MINUTE, True),
        ({"starts_per_second": 499 / MINUTE}, HOUR, False),
    ],
)
def test_descriptors_are_a_storm_at_once_and_connections_when_they_last(rig, use, seconds, fires):
    rig.session("api", **use)
    rig.run(seconds)
    assert bool(rig.firing("Storm")) == fires


@pytest.mark.parametrize(
    ("free", "severity"), [(105_000, None), (104_000, "medium"), (20_000, "critical")]
)
def test_inodes_are_warned_of_before_they_run_out(rig, free, severity):
    sizes = {"size_bytes": 16 * GB, "free_bytes": 15 * GB}
    rig.mount("/tmp", filesystem="tmpfs", inodes=2**20, inodes_free=free, **sizes)
    rig.run(MINUTE)
    assert [alert.severity for alert in rig.firing("Inodes")] == ([severity] if severity else [])


def test_an_application_that_fills_the_disk_is_named_and_no_one_is_asked(rig):
    rig.applications = (ApplicationSample("Docker", disk_write_rate=100 * MB),)
    rig.run(30 * MINUTE, fill=100 * MB)

    assert "Docker" in rig.firing("DiskFilling")[0].annotations["description"]
    assert not asks(rig)


def test_a_full_backup_disk_is_one_glance(rig):
    rig.mount("/backup", size_bytes=2000 * GB, free_bytes=1 * GB)
    rig.session("api", disk_write_rate=0.5 * MB)
    rig.run(2 * HOUR, 60)

    assert [(a.labels["mount"], a.severity) for a in rig.firing()] == [("/backup", "medium")]
    assert "aside" in rig.firing()[0].annotations
    assert not asks(rig)


def build(rig):
    rig.session("api", cpu_cores=16, memory_bytes=3 * GB, starts_per_second=100)
    rig.run(5 * MINUTE, 5)


def download(rig):
    rig.session("api", disk_write_rate=100 * MB, network_rate=100 * MB)
    rig.run(200, 5, fill=100 * MB)


def hungry_tests(rig):
    rig.session("api", memory_bytes=6 * GB)
    rig.run(30, 5, take=200 * MB)
    rig.run(12 * MINUTE)
    rig.memory(memory_available_bytes=20 * GB)


def sleep(rig):
    rig.clock.sleep(9 * HOUR)


@pytest.mark.parametrize("work", [build, download, hungry_tests, sleep])
def test_ordinary_work_wakes_no_one_and_draws_at_most_one_ask(home, clock, work):
    rig = Rig(home, clock)
    rig.mount(free_bytes=300 * GB)
    rig.clock.sleep(DAY)
    rig.session("api")
    rig.run(10 * MINUTE)
    work(rig)
    rig.session("api")
    rig.run(HOUR, 60)

    assert {alert.severity for alert in rig.received} <= {"medium"}
    assert len(asks(rig)) <= 1
    assert not rig.firing()
