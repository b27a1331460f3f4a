"""`kairos leftovers`, `stop`, `pause` and `resume`, with no daemon."""

import json

import psutil
import pytest
from click.testing import CliRunner

from kairos_cli.main import kairos as main
from kairos_core.errors import BadInputError, KairosError, RefusedError
from tests.support.culprits.scene import has_ended, is_paused
from tests.support.waiting import wait_for

pytest_plugins = ["tests.support.culprits.fixtures"]


@pytest.fixture
def run(scene):
    """In this process, which saves most of a command's time."""

    def invoke(*arguments, answer=None):
        environment = {"KAIROS_HOME": str(scene.kairos.home.state)}
        return CliRunner().invoke(main, arguments, answer, environment, catch_exceptions=False)

    return invoke


def test_the_first_run_shows_what_is_wasted_and_how_to_clear_it(scene, run):
    assert run("leftovers").output == "Ended sessions have left nothing.\n"
    agent, port = scene.agent("api"), scene.kairos.root / "port"
    server = agent.load("vite", "serve", 0, port)
    number = wait_for(lambda: port.exists() and port.read_text())
    agent.end()

    _, process, folder, *summary = run("leftovers").output.splitlines()
    listed = json.loads(run("leftovers", "api", "--json").stdout)

    assert f"vite (pid {server})" in process
    assert process.endswith(f"port {number}")
    assert str(agent.temp_folder) in folder
    assert "`kairos stop --leftovers` stops the processes." in summary
    assert [(each["pid"], each["path"]) for each in listed] == [
        (server, None),
        (None, str(agent.temp_folder)),
    ]
    assert listed[0]["session"] == listed[1]["session"]


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_signalled_without_a_yes(scene, run, answer):
    command = scene.agent("api").run("sleep", 600)

    for verb in ("stop", "pause"):
        with pytest.raises(RefusedError, match="--yes"):
            run(verb, "api", answer=answer)

    assert not is_paused(command)


def test_stopping_a_command_takes_in_its_children_and_leaves_the_rest(scene, run):
    agent = scene.agent("api")
    shell, other = agent.run("sh", "-c", "sleep 600; :"), agent.run("sleep", 600)
    [child] = wait_for(psutil.Process(shell).children)

    shown = run("stop", "api", str(shell), answer="y\n").output

    assert [line.split()[1] for line in shown.splitlines()[1:3]] == [str(shell), str(child.pid)]
    assert shown.endswith("2 processes stopped.\n")
    assert [has_ended(pid) for pid in (shell, child.pid, other)] == [True, True, False]


def test_stop_ends_a_paused_process_gently_and_kills_one_that_resists(scene, run):
    agent, ready = scene.agent("api"), scene.kairos.root / "ready"
    paused, stubborn = agent.run("sleep", 600), agent.load("mule", "resist", ready)
    wait_for(ready.exists)
    run("pause", "api", "sleep", "--yes")

    gently = run("stop", "api", "sleep", "--grace", "1m", "--yes", "--json").stdout
    firmly = run("stop", "api", "mule", "--grace", "0.1s", "--yes", "--json").stdout

    outcomes = {each["pid"]: each["outcome"] for each in json.loads(gently) + json.loads(firmly)}
    assert outcomes == {paused: "stopped", stubborn: "killed"}


def test_resume_continues_only_the_session_named_and_only_what_kairos_paused(scene, run):
    api, web = scene.agent("api"), scene.agent("web")
    assert "`fg`" in run("pause", "api", "--yes").output
    run("pause", "web", "--yes")
    by_hand = psutil.Process(scene.agent("docs").pid)
    by_hand.suspend()
    wait_for(lambda: all(map(is_paused, (api.pid, web.pid, by_hand.pid))))

    run("resume", "api", answer="y\n")
    assert (is_paused(api.pid), is_paused(web.pid)) == (False, True)
    run("resume", "--yes")
    assert (is_paused(web.pid), is_paused(by_hand.pid)) == (False, True)


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["stop"], "name a session"),
        (["stop", "apj"], "did you mean 'api'"),
        (["pause", "api", "slep"], "did you mean 'sleep'"),
        (["stop", "--leftovers", "api"], "no ended session called 'api'"),
    ],
)
def test_a_wrong_name_is_refused_with_the_mend(scene, run, arguments, mend):
    command = scene.agent("api").run("sleep", 600)

    with pytest.raises(BadInputError, match=mend):
        run(*arguments, "--yes")
    assert not is_paused(command)


def test_only_temp_folders_that_hold_mere_scraps_are_removed(scene, run, tmp_path):
    project = scene.kairos.project("old")
    scraps, checkout = scene.old_temp_folder(project), scene.old_temp_folder(project)
    (tmp_path / "precious").touch()
    (scraps / "link").symlink_to(tmp_path)
    (checkout / "tasks" / ".git").touch()
    held, live = scene.agent("api"), scene.agent("web")
    held.run("sleep", 600)
    held.end()

    with pytest.raises(RefusedError):
        run("leftovers", "--remove-temp", answer="n\n")
    assert scraps.exists()
    shown = run("leftovers", "--remove-temp", answer="y\n").output

    assert not scraps.exists()
    assert "is a git checkout" in shown
    assert "still uses it" in shown
    kept = (tmp_path / "precious", checkout, held.temp_folder, live.temp_folder)
    assert all(path.exists() for path in kept)


def test_a_folder_replaced_while_the_question_waits_is_not_removed(scene, run, monkeypatch):
    folder = scene.old_temp_folder(scene.kairos.project("old"))
    moved = scene.kairos.root / "moved"

    def answer(question):
        folder.parent.rename(moved)
        folder.parent.symlink_to(moved)
        return True

    monkeypatch.setattr("click.confirm", answer)
    with pytest.raises(KairosError, match="stays"):
        run("leftovers", "--remove-temp")
    assert (moved / folder.name / "tasks").exists()
