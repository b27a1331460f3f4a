import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from kairos_cli.main import kairos as command
from kairos_core.agents.connecting import json_text
from kairos_core.agents.connecting.tools import CONNECTIONS
from kairos_core.errors import BadInputError, KairosError, RefusedError

OPTIONS = {"claude-code": ["--without-approval"], "codex": [], "gemini": [], "opencode": []}
THEIR_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
FILES = {
    "blank": "",
    "empty": "{}",
    "one line": '{"theme":"dark","é":[1.50,1e3]}',
    "comments": '// mine\n{\n  /* a } */ "url": "http://a/*b*/" // last\n}\n',
    "windows": '\ufeff{\r\n\t"theme": "dark"\r\n}\r\n',
    "empty hooks": '{\n    "hooks": {"Stop": [ ], "AfterTool": [\n    ]}\n}',
    "own hooks": json.dumps({"hooks": {"Stop": [THEIR_HOOK], "AfterTool": [THEIR_HOOK]}}, indent=4),
    "own choice": '{"crossSessionInbound" : "hold"}\n',
}


def run(*arguments, answer=None):
    return CliRunner().invoke(command, arguments, input=answer, catch_exceptions=False).output


def connect(tool):
    return run("connect", tool, *OPTIONS[tool], "--yes")


def settings_file(tool, text=None):
    path = CONNECTIONS[tool].folder(os.environ) / CONNECTIONS[tool].file
    if text is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def connected():
    return [row["tool"] for row in json.loads(run("connect", "--json")) if row["connected"]]


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
@pytest.mark.parametrize("tool", ["claude-code", "codex", "gemini"])
def test_disconnect_restores_every_byte(tool, text):
    path = settings_file(tool, text)
    connect(tool)
    assert connected() == [tool]
    once = path.read_bytes()
    assert "already set" in connect(tool)
    assert path.read_bytes() == once
    run("disconnect", tool, "--yes")
    assert path.read_bytes() == text.encode()


@pytest.mark.parametrize("tool", OPTIONS)
def test_disconnect_removes_the_files_and_folders_that_connect_made(tool):
    connect(tool)
    assert connected() == [tool]
    run("disconnect", tool, "--yes")
    assert [path.name for path in Path.home().iterdir()] == ["kairos"]
    assert "no change by Kairos" in run("disconnect", tool)


def test_the_change_is_shown_and_made_only_with_consent():
    path = settings_file("gemini", "{}")
    for answer, complaint in (("n\n", "nothing was changed"), ("", "add --yes")):
        with pytest.raises(KairosError, match=complaint):
            run("connect", "gemini", answer=answer)
        assert path.read_text() == "{}"
    shown = run("connect", "gemini", answer="y\n")
    assert shown.index('+    "AfterTool"') < shown.index("Make this change?")
    assert connected() == ["gemini"]


def test_delivery_without_approval_needs_its_option_and_shows_what_it_admits():
    assert "Nothing to change" in run("connect", "claude-code", "--yes")
    assert not settings_file("claude-code").exists()
    shown = run("connect", "Claude Code", "--without-approval", answer="y\n")
    assert shown.index("every program that runs as you") < shown.index("Make this change?")
    assert json.loads(settings_file("claude-code").read_text()) == {"crossSessionInbound": "accept"}


def test_disconnect_leaves_an_approval_setting_that_the_user_chose():
    path = settings_file("claude-code", '{"crossSessionInbound": "accept"}')
    connect("claude-code")
    run("disconnect", "claude-code", "--yes")
    assert "accept" in path.read_text()


def test_what_the_user_changed_in_between_survives_disconnect():
    path = settings_file("codex", '{"description": "mine"}')
    connect("codex")
    changed = json.loads(path.read_text()) | {"later": 1}
    changed["hooks"]["Stop"].append(THEIR_HOOK)
    changed["hooks"]["PostToolUse"][0]["hooks"] += THEIR_HOOK["hooks"]
    path.write_text(json.dumps(changed, sort_keys=True))
    run("disconnect", "codex", "--yes")
    hooks = {"Stop": [THEIR_HOOK], "PostToolUse": [THEIR_HOOK]}
    assert json.loads(path.read_text()) == {"description": "mine", "later": 1, "hooks": hooks}


def test_the_users_hooks_keep_their_place_and_nothing_is_marked_trusted():
    path = settings_file("codex", FILES["own hooks"])
    connect("codex")
    assert json.loads(path.read_text())["hooks"]["Stop"][0] == THEIR_HOOK
    assert list(path.parent.iterdir()) == [path]


def test_connecting_from_a_moved_home_replaces_the_old_hooks(monkeypatch, tmp_path):
    connect("codex")
    monkeypatch.setenv("KAIROS_HOME", str(tmp_path))
    assert connected() == []
    connect("codex")
    (group,) = json.loads(settings_file("codex").read_text())["hooks"]["Stop"]
    assert str(tmp_path) in group["hooks"][0]["command"]


def test_a_linked_file_stays_a_link_with_its_permissions(tmp_path):
    real = tmp_path / "dotfile.json"
    real.write_text("{}")
    real.chmod(0o664)
    link = settings_file("gemini")
    link.parent.mkdir()
    link.symlink_to(real)
    connect("gemini")
    assert link.is_symlink()
    assert "AfterTool" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize(
    ("tool", "content", "complaint"),
    [
        ("gemini", b'{\n"a": 1,\n}', "settings.json:[23]: not valid JSON"),
        ("gemini", b'{"a": 1, "a": 2}', "set twice"),
        ("gemini", b"[]", "JSON object"),
        ("gemini", b'{"hooks": []}', "`hooks` should be an object"),
        ("gemini", "{}".encode("utf-16"), "not UTF-8"),
        ("gemini", b"[" * 100_000, "nested too deeply"),
        ("gemini", b'\\"' * 400_000, "not valid JSON"),
        ("gemini", b"/* " * 300_000, "not valid JSON"),
        ("gemini", b" " * 1_000_001, "at most 1 MB"),
        ("opencode", b"export default {}", "did not write this file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_changed_safely_is_left_alone(tool, content, complaint):
    path = settings_file(tool, content)
    with pytest.raises(BadInputError, match=complaint):
        connect(tool)
    assert path.read_bytes() == content


def test_a_file_that_changed_while_the_user_was_reading_is_left_alone(home):
    change = CONNECTIONS["gemini"].plan(home, os.environ)
    path = settings_file("gemini", '{"theme": "dark"}')
    with pytest.raises(RefusedError, match="in the meantime"):
        change.make()
    assert path.read_text() == '{"theme": "dark"}'


def test_an_unknown_tool_gets_a_suggestion():
    with pytest.raises(BadInputError, match="did you mean 'gemini'"):
        run("connect", "gemni")


words = st.text('ab"\\/*{}[],: \né', max_size=4)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(words, values, max_size=4)
gaps = st.sampled_from(["", " ", "\n", "\r\n\t", ' // a, "b }\n', "/* , ] */"])


def written(data, before, after):
    members = json.dumps(data, separators=(f"{before},{after}", f"{after}:{before}"))[1:-1]
    return f"{before}{{{after}{members}{before}}}{after}"


@given(objects, gaps, gaps, values)
def test_adding_a_member_keeps_the_rest_and_is_undone_exactly(data, before, after, value):
    text = written(data, before, after)
    longer = json_text.with_item(text, [], "added", value)
    assert json_text.parse(longer) == data | {"added": value}
    assert json_text.without(longer, ["added"]) == text


@given(objects, gaps, gaps)
def test_any_member_can_be_removed_from_among_comments(data, before, after):
    for key in data:
        shorter = json_text.without(written(data, before, after), [key])
        assert json_text.parse(shorter) == {k: v for k, v in data.items() if k != key}


SCRAPS = ['"hooks"', '"Stop"', '"AfterTool"', '"command"', '"kairos-hook.sh"', "null", "/*", "//"]
hook_like = st.recursive(
    st.sampled_from([None, 1, "say done"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["hooks", "Stop", "AfterTool", "command"]), inner)
    ),
    max_leaves=5,
)
any_files = st.builds(written, st.fixed_dictionaries({"hooks": hook_like}), gaps, gaps) | st.lists(
    st.sampled_from([*SCRAPS, *'{}[]:,"\\\n']), max_size=8
).map("".join)


@given(any_files, st.sampled_from(["claude-code", "codex", "gemini"]))
def test_any_file_is_refused_or_else_connected_and_restored_exactly(text, tool):
    edit, notes = CONNECTIONS[tool].edit, {}
    try:
        connected = edit.make(text, Path("/mailbox"), notes)
    except ValueError:
        return
    assert edit.make(connected, Path("/mailbox"), dict(notes)) == connected
    assert edit.undo(connected, notes) == text
