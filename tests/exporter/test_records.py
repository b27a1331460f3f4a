"""Whatever a tool has written in its files, sampling and the list of leftovers go on."""

import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pydantic_core
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kairos_core.home import Home
from kairos_exporter.inspection.inspector import LocalInspector
from kairos_exporter.inspection.removal import reasons_to_keep
from kairos_exporter.inspection.worktrees import repository_of
from tests.support.clock import FakeClock
from tests.support.simulated import Machine, register

THREAD = "0a1b2c3d-0000-4000-8000-000000000000"
# No real session works here.
PROJECTS = "/var/tmp/kairos-simulated"
ODD = ["", "..", "\0", "\ud800", "🚀", "/", "//", "*[", "user", "a" * 300, "a/" * 3000]
TEXT = st.lists(st.sampled_from(ODD), max_size=3).map("".join)
VALUE = (
    TEXT | TEXT.map((PROJECTS + "/{}").format) | st.sampled_from([None, 7, [], {}, float("nan")])
)


def fields(*names):
    return st.dictionaries(st.sampled_from(names), VALUE)


@contextmanager
def sound_machine():
    """Afterwards, a bystander must have been measured and all that was found must make JSON."""
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Home(Path(folder), Path(folder)), FakeClock())
        machine.configure(sessions={"only_under": PROJECTS})
        machine.terminal.folder = f"{PROJECTS}/api"
        machine.spawn("aider", None, f"{PROJECTS}/bystander")
        yield machine
        assert machine.sample()["bystander"].memory_bytes
        for process in [p for p in machine.processes.values() if p.parent is machine.terminal]:
            machine.end(process)
        machine.sample()
        left = LocalInspector(machine.sampler, lambda: machine.settings).leftovers()
        assert pydantic_core.to_json([left, machine.sampler.ended_sessions()])
        machine.sampler.close()


@settings(max_examples=30)
@given(fields("cwd", "name", "nameSource", "sessionId", "procStart"))
def test_any_entry_in_claude_codes_registry(entry):
    with sound_machine() as machine:
        register(machine.spawn("claude"), THREAD, **entry)


@settings(max_examples=30)
@given((VALUE | fields("cwd", "source")).map(lambda payload: json.dumps({"payload": payload})))
@example("[" * 100_000)
def test_any_header_of_a_codex_transcript(header):
    with sound_machine() as machine:
        codex = machine.home.state / ".codex"
        transcript = codex / f"sessions/2027/01/01/rollout-1-{THREAD}.jsonl"
        transcript.parent.mkdir(parents=True)
        transcript.write_text(header)
        machine.spawn("codex app-server").work(files=[f"{codex}/thread-writer-locks/{THREAD}.lock"])


@given(st.binary(max_size=20), st.sampled_from([b"", b"\n", b"\r\n"]))
def test_a_worktrees_repository_is_found_whatever_it_is_called(tmp_path, name, ending):
    repository = b"/src/x" + name.translate(None, b"/\n")

    (tmp_path / ".git").write_bytes(b"gitdir: %s/.git/worktrees/one%s" % (repository, ending))
    assert repository_of(tmp_path) == Path(os.fsdecode(repository))

    for other in (name, b"gitdir: %s/.git/worktrees/one/modules/library" % repository):
        (tmp_path / ".git").write_bytes(other)
        assert repository_of(tmp_path) is None


def test_a_folder_too_deep_to_remove_is_kept_with_that_reason(tmp_path, monkeypatch):
    depth = len(tmp_path.parts)
    monkeypatch.setattr("kairos_exporter.inspection.removal.MAX_DEPTH", depth)
    (tmp_path / "a").mkdir()
    assert reasons_to_keep([str(tmp_path)]) == {}

    (tmp_path / "a/b").mkdir()
    assert f"more than {depth} deep" in reasons_to_keep([str(tmp_path)])[str(tmp_path)]
