"""What sessions are charged, on a simulated machine where the truth is known exactly."""

import gc
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos_core.evidence import Command
from kairos_core.features import Status
from kairos_core.home import Home
from kairos_core.sessions import Session
from kairos_core.units import GB, HOUR, MB
from kairos_exporter.system.interface import Connection
from kairos_exporter.tracking.process import Process
from kairos_exporter.tracking.session import TrackedSession
from tests.support.clock import FakeClock
from tests.support.simulated import Machine, claude


@pytest.fixture
def machine(home, clock):
    machine = Machine(home, clock)
    machine.sample()
    machine.tool = machine.spawn("aider")
    machine.sample()
    yield machine
    machine.sampler.close()


STEPS = st.tuples(
    st.sampled_from(["spawn", "spawn", "work", "end", "sample", "refresh"]), st.integers(0, 99)
)


@settings(max_examples=40)
@given(st.lists(STEPS, min_size=20, max_size=80))
def test_under_kairos_run_every_byte_counts_once_however_processes_come_and_go(steps):
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Home(Path(folder), Path(folder)), FakeClock())
        wrapper = machine.spawn("kairos run -- sh").work(subreaper=True)
        alive, truth = [machine.spawn("sh", wrapper)], 0
        for step, number in [("sample", 0), *steps, ("sample", 0)]:
            process = alive[number % len(alive)]
            if step == "spawn":
                alive.append(machine.spawn("cc", process).work(1, 1000))
                truth += 1
            elif step == "work":
                process.work(number, 1000 * number)
                truth += number
            elif step == "end" and process is not alive[0]:
                machine.end(process)
                alive.remove(process)
            elif step == "refresh":
                machine.sampler.members()
            elif step == "sample":
                figures = machine.sample()["api"]
                assert figures.disk_written_bytes == 1000 * truth
                assert figures.cpu_seconds == pytest.approx(truth, abs=0.2)


def test_a_child_reaped_just_after_its_parent_was_read_still_counts_once(machine):
    child = machine.spawn("cc", machine.tool).work(4, GB)
    machine.sample()
    machine.tool.work(written=1)
    read = machine.writes

    def read_then_reap(pid):
        figures = read(pid)
        if pid == machine.tool.pid and child.pid in machine.processes:
            machine.end(child)
        return figures

    machine.writes = read_then_reap
    machine.sample()

    figures = machine.sample()["api"]
    assert figures.disk_written_bytes == pytest.approx(GB, abs=1)
    assert figures.cpu_seconds == pytest.approx(4, abs=0.01)


def test_a_child_reaped_by_a_parent_that_lingers_as_a_zombie_counts_once(machine):
    parent = machine.spawn("make", machine.tool)
    child = machine.spawn("cc", parent).work(written=GB)
    machine.sample()
    machine.end(child)
    machine.end(parent, reap=False)
    for _ in range(3):
        machine.sample()
    machine.end(parent)

    assert machine.sample()["api"].disk_written_bytes == GB


def test_a_tool_is_not_blamed_for_the_commands_that_it_reaps(machine):
    machine.end(machine.spawn("dd", machine.tool).work(5, 5 * GB))
    machine.tool.work(1, MB)

    figures = machine.sample()["api"]

    assert (figures.disk_written_bytes, figures.tool_written_bytes) == (5 * GB + MB, MB)
    assert figures.tool_cpu_seconds == pytest.approx(1, abs=0.01)
    rates = {c.name: c.disk_write_rate for c in machine.sampler.commands(figures.session)}
    assert rates == pytest.approx({"aider": MB / 5, "finished commands": GB}, 0.01)


def test_what_a_tool_writes_while_it_is_being_read_stays_its_own(machine):
    tool, own_writes = machine.tool, machine.own_writes
    tool.work(written=8 * MB)
    machine.own_writes = lambda pid: own_writes(tool.work(written=2 * MB).pid)
    machine.sample()
    machine.own_writes = own_writes
    machine.end(machine.spawn("dd", tool).work(written=30 * MB))

    figures = machine.sample()["api"]

    assert (figures.disk_written_bytes, figures.tool_written_bytes) == (40 * MB, 10 * MB)


def test_a_tool_is_not_blamed_for_a_first_command_that_it_reaps_while_it_is_being_read(machine):
    writes = machine.writes

    def reap_first(pid):
        if pid == machine.tool.pid:
            machine.writes = writes
            machine.end(machine.spawn("dd", machine.tool).work(written=30 * MB))
        return writes(pid)

    machine.tool.work(written=10 * MB)
    machine.writes = reap_first

    figures = machine.sample()["api"]

    assert (figures.disk_written_bytes, figures.tool_written_bytes) == (40 * MB, 10 * MB)


def test_where_reaping_adds_no_writes_none_are_taken_back(machine):
    machine.reaping_adds_writes = False
    child = machine.spawn("cc", machine.tool).work(written=GB)
    machine.sample()
    machine.end(child)
    machine.tool.work(written=GB)

    assert machine.sample()["api"].disk_written_bytes == 2 * GB


def test_a_lifetime_of_use_is_never_a_rate_and_a_restart_is_a_clean_reset(home, clock):
    machine = Machine(home, clock)
    tool = machine.spawn("aider").work(100, GB)
    first = machine.sample()["api"]
    assert (first.cpu_cores, first.disk_write_rate, first.disk_written_bytes) == (None, None, GB)

    machine.restart()
    assert machine.sample()["api"].disk_written_bytes == 0
    tool.work(written=5 * MB)
    assert machine.sample()["api"].disk_write_rate == MB


def test_sleep_does_not_dilute_a_rate(machine, clock):
    machine.tool.work(cpu=5)
    clock.sleep(9 * HOUR)

    assert machine.sample()["api"].cpu_cores == pytest.approx(1)


def test_short_commands_are_counted_for_the_session_that_ran_them(machine):
    quiet = machine.spawn("aider", None, "/src/web")
    before = machine.sample()
    for parent in [machine.tool] * 80 + [quiet] * 2 + [machine.terminal] * 30:
        machine.end(machine.spawn("git", parent))

    after = machine.sample()

    starts = {name: after[name].process_starts - before[name].process_starts for name in after}
    assert starts == {"api": 80, "web": 2}
    assert machine.sampler.snapshot().host.unattributed_process_starts == 30


def test_a_storm_is_not_charged_to_a_build_that_runs_beside_it(machine):
    builder = machine.spawn("aider", None, "/src/web")
    before = machine.sample()
    for _ in range(80):
        machine.end(machine.spawn("git", machine.tool))
    for _ in range(10):
        machine.end(machine.spawn("cc", builder).work(reaped_effort=2000))

    after = machine.sample()

    assert 75 <= after["api"].process_starts - before["api"].process_starts <= 90


def test_a_daemons_command_is_charged_to_its_conversation_to_the_end(machine):
    daemon = machine.spawn("codex app-server")
    command = machine.spawn("make", daemon, "/src/web", CODEX_THREAD_ID="t1")
    for _ in range(2):
        command.work(5, GB)
        machine.sample()
    machine.end(command.work(3, GB // 2))

    figures = machine.sample()

    assert figures["web"].cpu_seconds == pytest.approx(13, abs=0.01)
    assert (figures["web"].disk_written_bytes, figures["codex-daemon"].disk_written_bytes) == (
        2.5 * GB,
        0,
    )


def test_forks_share_their_parents_memory(machine):
    parent = machine.spawn("python", machine.tool).work(resident=900 * MB)
    machine.sample()
    parent.share = 100 * MB
    for _ in range(8):
        machine.spawn("python", parent).work(resident=900 * MB, share=100 * MB)

    assert machine.sample()["api"].memory_bytes == 901 * MB


def test_with_no_budget_left_memory_follows_the_resident_size(machine):
    machine.tool.work(resident=GB, share=600 * MB)
    machine.sample()
    machine.configure(measuring={"memory_budget": 1e-15})
    machine.tool.work(resident=2 * GB, share=1600 * MB)
    machine.sample()
    machine.memory_bytes = None
    machine.tool.work(resident=3 * GB)

    assert machine.sample()["api"].memory_bytes == 2600 * MB


def test_a_peak_is_reported_for_a_minute(machine):
    search = machine.spawn("rg", machine.tool).work(resident=5 * GB)
    machine.sample()
    machine.end(search)

    figures = machine.sample(30)["api"]
    assert (figures.memory_bytes, figures.memory_peak_bytes) == (MB, 5 * GB + MB)
    assert machine.sample(31)["api"].memory_peak_bytes == MB


def test_traffic_goes_to_its_holder_to_the_last_byte_and_the_rest_is_unattributed(machine):
    client = machine.spawn("curl", machine.tool)
    machine.connected = [Connection("long", 10, 5 * MB - 10, True, client.pid)]
    figures = machine.sample()["api"]
    assert (figures.connections, figures.network_rate) == (1, pytest.approx(MB, 0.01))

    machine.end(client)
    machine.connected = [
        Connection("long", 10, 9 * MB, False, 0),
        Connection("short", 0, 77, False, 0),
    ]

    figures = machine.sample()["api"]
    assert (figures.connections, figures.network_received_bytes) == (0, 9 * MB)
    assert machine.sampler.snapshot().host.unattributed_network_bytes == 77


def test_a_failing_collector_leaves_its_figures_unknown_and_the_rest_alone(machine):
    def refuse():
        raise PermissionError("sock_diag is not allowed")

    machine.connections = refuse
    machine.tool.work(cpu=5, descriptors=30_000)

    figures = machine.sample()["api"]

    assert figures.network_rate is figures.network_sent_bytes is figures.connections is None
    assert (figures.cpu_cores, figures.descriptors) == (pytest.approx(1), 30_000)
    (problem,) = [c for c in machine.sampler.checks() if c.status is Status.PROBLEM]
    assert (problem.subject, problem.finding) == ("network", "sock_diag is not allowed")
    success = next(m for m in machine.sampler.collect() if m.name == "kairos_collector_success")
    assert [s.labels["collector"] for s in success.samples if not s.value] == ["network"]


def test_outside_processes_are_grouped_by_application(machine):
    browser = machine.spawn("chrome").work(resident=GB)
    machine.spawn("chrome_crashpad", browser).work(resident=GB)
    machine.spawn("postgres", machine.spawn("containerd-shim")).work(10, 5 * GB)
    machine.spawn("chrome", machine.tool).work(resident=7 * GB)

    machine.sample()

    found = {a.application: a for a in machine.sampler.snapshot().applications}
    assert found["Chrome"].memory_bytes == 2 * GB
    docker = found["Docker"]
    assert (docker.cpu_cores, docker.disk_write_rate) == pytest.approx((2, GB), 0.02)


def test_a_terminal_is_not_charged_for_the_session_that_it_reaps(machine):
    machine.tool.work(1000, 100 * GB)
    machine.sample(HOUR)
    machine.end(machine.tool)

    machine.sample()

    (shell,) = [a for a in machine.sampler.snapshot().applications if a.application == "bash"]
    assert (shell.cpu_cores, shell.disk_write_rate) == (pytest.approx(0, abs=0.01), 0)


def test_nothing_is_kept_of_a_process_or_a_forgotten_session(machine, monkeypatch):
    def kept():
        gc.collect()
        kinds = (Process, TrackedSession, Session, Command)
        return Counter(type(each) for each in gc.get_objects() if isinstance(each, kinds))

    def come_and_go(count):
        for _ in range(count):
            tool = claude(machine, f"c{len(machine.pried)}", None, f"/src/{len(machine.pried)}")
            shell = machine.spawn("bash", tool, lead=True).work(resident=GB, written=GB)
            orphan, outsider = machine.orphan("server", shell), machine.spawn("vim")
            machine.connected = [Connection(shell.pid, 5, 5, True, shell.pid)]
            for process in (shell, tool, orphan, outsider):
                machine.sample()
                machine.end(process)
        machine.connected = []
        for _ in range(3):
            machine.sample()

    monkeypatch.setattr("kairos_exporter.tracking.roster.MAX_ENDED", 5)
    come_and_go(10)
    before = kept()

    come_and_go(40)

    # The queue of routine memory readings may hold a few that have gone, until their turn.
    assert max((kept() - before).values(), default=0) < 10
    assert len(machine.sampler.ended_sessions()) == 5
