import json
import os

import pydantic_core
import pytest

from kairos_core.units import HOUR
from kairos_exporter.system.interface import Connection
from tests.support.simulated import Machine, claude, register


@pytest.fixture
def machine(home, clock):
    machine = Machine(home, clock)
    machine.sample()
    yield machine
    machine.sampler.close()


def test_a_session_owns_its_descendants_and_not_its_terminal(machine):
    tool = claude(machine)
    compiler = machine.spawn("cc", machine.spawn("make", tool))
    neighbour = machine.spawn("vim", CLAUDECODE="1")

    owners = machine.owners(tool, compiler, machine.terminal, neighbour)

    assert owners == ["api", "api", None, None]


def test_a_process_that_registers_late_brings_its_children_and_its_use(machine):
    tool = machine.spawn("claude").work(cpu=2)
    server = machine.spawn("mcp-server", tool)
    assert machine.sessions() == {}

    register(tool, "c1")

    assert machine.owners(tool, server) == ["api", "api"]
    assert machine.sample()["api"].cpu_seconds == pytest.approx(2, abs=0.01)


def test_an_entry_left_by_a_killed_session_does_not_claim_the_next_holder_of_its_pid(machine):
    killed = claude(machine)
    machine.sample()
    machine.end(killed)
    stranger = machine.spawn("vim", pid=killed.pid)

    assert machine.owners(stranger) == [None]
    assert machine.sessions() == {}


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"sessionId": 5}', '{"sessionId": "../../etc"}', "[" * 9999]
)
def test_a_broken_entry_is_passed_over_until_it_is_whole(machine, text):
    tool = machine.spawn("claude")
    register(tool, "c1").write_text(text)
    assert machine.sessions() == {}

    register(tool, "c1")

    assert machine.owners(tool) == ["api"]


def test_each_profile_is_found_through_its_process(machine, tmp_path):
    claude(machine, "c1", None, "/src/api")
    claude(machine, "c2", None, "/src/web", CLAUDE_CONFIG_DIR=str(tmp_path), API_KEY="secret")

    sessions = machine.sessions()

    assert set(sessions) == {"api", "web"}
    assert set(sessions["web"].environment) == {"HOME", "CLAUDE_CONFIG_DIR"}


def test_names_are_the_users_or_the_folders_and_never_the_models(machine):
    first, second, third = (claude(machine, f"c{n}") for n in range(3))
    register(second, "c1", name="Fix the leak of customer 7", nameSource="auto")
    register(third, "c2", name="bill\x1bing\n", nameSource="user")

    assert machine.owners(first, second, third) == ["api", "api-2", "bill?ing"]


def test_the_id_survives_a_rename_a_cleared_conversation_and_a_restart(machine):
    tool = claude(machine, "old")
    before = machine.sessions()["api"]
    register(tool, "newer", name="billing", nameSource="user")
    machine.sample()
    machine.restart()
    server = machine.orphan("server", tool, lead=True, CLAUDE_CODE_SESSION_ID="old")

    after = machine.sessions()["billing"]

    assert (after.id, after.conversation) == (before.id, "newer")
    assert [folder.rpartition("/")[2] for folder in after.temp_folders] == ["old", "newer"]
    assert machine.owners(server) == ["billing"]


def test_orphans_are_placed_by_marker_by_memory_or_by_unix_session(machine):
    tool = claude(machine)
    shell = machine.spawn("bash", tool, lead=True, CLAUDE_CODE_SESSION_ID="c1")
    seen = machine.spawn("seen", shell, bare=True, lead=True)
    machine.sample()
    marked = machine.orphan("marked", shell, lead=True)
    related = machine.orphan("related", shell, bare=True)
    lost = machine.orphan("lost", shell, bare=True, lead=True)
    machine.end(shell)

    assert machine.owners(seen, marked, related, lost) == ["api", "api", "api", None]


@pytest.mark.parametrize(("still_held", "owner"), [(False, None), (True, "api")])
def test_an_old_unix_session_places_an_orphan_only_while_its_id_cannot_have_been_reused(
    machine, still_held, owner
):
    shell = machine.spawn("bash", claude(machine), lead=True)
    server = machine.spawn("server", shell) if still_held else None
    machine.sample()
    machine.end(shell)
    machine.sample()
    machine.sample(HOUR)

    if server:
        orphan = machine.orphan("worker", server, bare=True)
    else:
        stranger = machine.spawn("ssh-agent", pid=shell.pid, lead=True)
        orphan = machine.spawn("ssh-agent", stranger)
        machine.end(stranger)

    assert machine.owners(orphan) == [owner]


def test_an_orphan_with_no_marker_keeps_its_owner_through_a_restart_but_not_a_reboot(machine):
    shell = machine.spawn("bash", claude(machine))
    orphan = machine.spawn("server", shell, bare=True, lead=True)
    machine.sample()
    machine.end(shell)

    machine.restart()
    assert machine.owners(orphan) == ["api"]

    machine.boot = "second"
    machine.restart()
    assert machine.owners(orphan) == [None]


def test_a_damaged_store_is_passed_over(machine, home):
    tool = claude(machine)
    machine.restart()
    (home.state / "sessions.json").write_text('{"sessions": [{"session": 4}]}')

    assert machine.owners(tool) == ["api"]


def test_the_closer_of_marker_and_ancestor_wins(machine):
    outer = claude(machine, "outer")
    shell = machine.spawn("bash", outer, CLAUDE_CODE_SESSION_ID="outer")
    inner = machine.spawn("aider", shell, "/src/web")
    inherits_the_marker = machine.spawn("pytest", inner)
    sets_the_marker = machine.spawn(
        "job", machine.spawn("env", inner, bare=True), CLAUDE_CODE_SESSION_ID="outer"
    )

    assert machine.owners(shell, inherits_the_marker, sets_the_marker) == ["api", "web", "api"]


def test_an_ended_session_is_listed_while_it_has_processes_and_then_remembered(machine):
    tool = claude(machine)
    server = machine.spawn("server", tool)
    machine.sample()
    machine.end(tool, reap=False)
    server.work(cpu=5)

    figures = machine.sample()["api"]
    assert (figures.ended, figures.processes, figures.cpu_cores) == (
        True,
        1,
        pytest.approx(1, 0.01),
    )

    machine.end(server)
    assert machine.sessions() == {}
    assert [session.name for session in machine.sampler.ended_sessions()] == ["api"]


def test_orphans_of_a_session_that_kairos_never_saw_are_its_leftovers(machine):
    tool = machine.spawn("claude")
    servers = [machine.spawn("mcp", tool, CLAUDE_CODE_SESSION_ID="gone") for _ in range(2)]
    machine.end(tool)

    assert machine.owners(*servers) == ["api", "api"]
    assert machine.sessions()["api"].ended_at


def test_a_program_that_a_waiting_shell_becomes_is_recognised(machine):
    process = machine.spawn("sh start.sh")
    for _ in range(20):
        machine.sample()

    process.work(arguments=["python3", "-m", "aider"])

    assert machine.sessions()["api"].tool == "aider"


def test_a_users_tool_is_one_session_with_its_workers_and_applies_on_reload(machine):
    bot = machine.spawn("/usr/bin/python3 /opt/mybot --serve")
    worker = machine.spawn("mybot --worker", machine.spawn("sh", bot))
    assert machine.sessions() == {}

    machine.configure(sessions={"tools": [{"name": "mybot", "command": r"^mybot\b"}]})

    assert machine.owners(bot, worker) == ["api", "api"]
    assert [m.pid for m in machine.sampler.members() if m.is_tool] == [bot.pid]


def test_an_agent_directly_under_kairos_run_keeps_the_given_name_and_is_that_tool(machine):
    wrapper = machine.spawn("python3 /bin/kairos run --name fixer -- claude")
    identity = machine.sessions()["fixer"].id
    tool = machine.spawn("claude", wrapper)
    register(tool, "c1", name="other", nameSource="user")

    for _ in ("before a restart", "after it"):
        (session,) = machine.sessions().values()
        assert (session.id, session.name) == (identity, "fixer")
        assert (session.tool, session.pid, session.conversation) == ("claude-code", tool.pid, "c1")
        machine.restart()


def test_a_launcher_and_its_child_are_one_session(machine):
    launcher = machine.spawn("node /usr/bin/gemini")
    child = machine.spawn("node --max-old-space-size=8192 /usr/bin/gemini", launcher)

    assert [session.pid for session in machine.sessions().values()] == [child.pid]
    assert all(member.is_tool for member in machine.sampler.members())


@pytest.mark.parametrize("child", ["/bin/opencode", "/bin/opencode install"])
def test_a_tool_that_forks_or_runs_itself_stays_the_sessions_process(machine, child):
    tool = machine.spawn("/bin/opencode")
    copy = machine.spawn(child, tool)

    assert machine.owners(copy) == ["api"]
    assert [session.pid for session in machine.sessions().values()] == [tool.pid]


def test_paths_that_are_not_text_still_make_json(machine):
    machine.spawn("/\udcff/aider", None, "/src/caf\udce9", TMPDIR="/\udcff")

    assert b"/src/caf?" in pydantic_core.to_json(machine.sessions())


class TestSharedDaemon:
    @pytest.fixture
    def daemon(self, machine):
        self.api = machine.spawn("codex")
        return machine.spawn("codex app-server --managed-daemon", self.api)

    def command(self, machine, daemon, thread, folder):
        return machine.spawn("make", daemon, folder, CODEX_THREAD_ID=thread)

    def test_its_commands_go_by_marker_and_not_to_the_first_terminal(self, machine, daemon):
        web = machine.spawn("codex", None, "/src/web")
        second = self.command(machine, daemon, "t2", "/src/web/site")
        unmarked = machine.spawn("cc", second, bare=True)
        helper = machine.spawn("git", daemon)

        owners = machine.owners(self.api, web, daemon, second, unmarked, helper)

        assert owners == ["api", "web", "codex-daemon", "web", "web", "codex-daemon"]
        sessions = machine.sessions()
        assert (sessions["web"].conversation, sessions["web"].pid) == ("t2", daemon.pid)
        assert sessions["codex-daemon"].shared

    def test_two_busy_conversations_in_one_folder_stay_apart(self, machine, daemon):
        commands = [self.command(machine, daemon, thread, "/src/api") for thread in ("t1", "t2")]

        for _ in ("before a restart", "after it"):
            assert machine.owners(*commands) == ["api", "api-2"]
            assert [s.conversation for s in machine.sessions().values() if not s.shared] == [
                "t1",
                "t2",
            ]
            assert {s.pid for s in machine.sessions().values()} == {daemon.pid}
            machine.restart()

    def test_a_cleared_conversation_stays_with_its_terminal(self, machine, daemon):
        first = self.command(machine, daemon, "t1", "/src/api")
        machine.sample()
        machine.end(first)

        assert machine.owners(self.command(machine, daemon, "t2", "/src/api")) == ["api"]
        assert machine.sessions()["api"].conversation == "t2"

    def test_a_conversation_with_no_terminal_ends_when_it_has_long_been_idle(self, machine, daemon):
        command = self.command(machine, daemon, "t9", "/src/editor")
        machine.sample()
        machine.end(command)
        assert "editor" in machine.sample()

        assert "editor" not in machine.sample(2 * HOUR)

    def load(self, daemon, home):
        codex = home.state / ".codex"
        transcript = codex / "sessions/2027/01/02/rollout-2027-01-02T10-t9.jsonl"
        transcript.parent.mkdir(parents=True)
        transcript.write_text(json.dumps({"payload": {"cwd": "/src/editor"}}) + "\n")
        daemon.files = [f"{codex}/thread-writer-locks/t9.lock"]
        return codex

    def test_a_first_look_pairs_a_thread_with_a_later_terminal(self, machine, daemon, home):
        self.load(daemon, home)
        terminal = machine.spawn("codex", None, "/src/editor")
        command = self.command(machine, daemon, "t9", "/tmp")

        assert machine.owners(terminal, command) == ["editor", "editor"]
        assert set(machine.sessions()) == {"api", "editor", "codex-daemon"}

    def test_a_thread_is_known_by_its_lock_before_it_runs_anything(self, machine, daemon, home):
        codex = self.load(daemon, home)
        assert machine.sessions()["editor"].conversation == "t9"

        daemon.files = []
        (codex / "thread-writer-locks").mkdir()

        assert "editor" not in machine.sessions()


class TestOnlyUnder:
    @pytest.fixture(autouse=True)
    def confined(self, machine):
        machine.configure(sessions={"only_under": "/src/web"})
        machine.sample()
        machine.pried.clear()

    def test_nothing_is_read_of_a_session_elsewhere(self, machine, home):
        inside = claude(machine, "c1", None, "/src/web")
        wanderer = machine.spawn("make", inside, "/tmp")
        outside = claude(machine, "private", None, "/src/website")
        # Opening this would block for ever.
        entry = register(outside, "private")
        entry.unlink()
        os.mkfifo(entry)
        others = [outside, machine.spawn("make", outside), machine.spawn("aider")]
        machine.connected = [Connection("k", 5, 5, True, outside.pid)]

        assert machine.owners(inside, wanderer, *others) == ["web", "web", None, None, None]
        assert machine.pried == {inside.pid, wanderer.pid}
        machine.restart()
        assert "private" not in (home.state / "sessions.json").read_text()

    @pytest.mark.parametrize("daemons_folder", ["/src/web", "/home"])
    def test_a_daemon_is_read_only_for_the_conversations_inside(self, machine, daemons_folder):
        terminal = machine.spawn("/@opencode/bin/opencode", None, "/src/web")
        daemon = machine.spawn("opencode serve --service", terminal, daemons_folder)
        ours = machine.spawn("make", daemon, "/src/web", OPENCODE_SESSION_ID="ses_1")
        theirs = machine.spawn("make", daemon, "/src/api", OPENCODE_SESSION_ID="ses_2")

        assert machine.owners(ours, theirs) == ["web", None]
        assert theirs.pid not in machine.pried
        assert (daemon.pid in machine.pried) == (daemons_folder == "/src/web")

    def test_the_orphan_of_a_live_session_elsewhere_is_no_leftover(self, machine):
        outside = claude(machine, "private")
        marks = {"CLAUDE_CODE_SESSION_ID": "private", "CLAUDE_PID": str(outside.pid)}

        assert machine.owners(machine.orphan("server", outside, folder="/src/web", **marks)) == [
            None
        ]

    def test_narrowing_it_forgets_a_session(self, machine):
        tool = claude(machine, "c1", None, "/src/web")
        assert machine.owners(tool) == ["web"]

        machine.configure(sessions={"only_under": "/src/other"})

        assert machine.owners(tool) == [None]
        assert machine.sampler.ended_sessions() == []
