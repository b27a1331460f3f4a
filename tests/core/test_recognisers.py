import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.agents.claude_code.recognise import slug_of
from kairos_core.agents.recogniser import CommandLine, Kind
from kairos_core.agents.recognisers import KEPT_VARIABLES, recognisers
from kairos_core.settings.sessions import ToolSettings

TOOLS = recognisers([ToolSettings(name="mybot", command=r"^mybot\b")])


def recognise(words):
    command = CommandLine.parse(words)
    return next(((t.tool, kind) for t in TOOLS if (kind := t.match(command))), None)


@pytest.mark.parametrize(
    ("line", "tool"),
    [
        ("/usr/bin/python3 /home/me/.local/bin/kairos run --name x -- make", "run"),
        ("python -m kairos_cli --config=k.yaml run make", "run"),
        ("kairos run -- aider --help", "run"),
        ("node /usr/lib/node_modules/@openai/codex/bin/codex.js", "codex"),
        ("codex -m login exec --json -", "codex"),
        ("node --max-old-space-size=8192 /usr/bin/gemini -p hello", "gemini"),
        ("/x/bin/opencode.exe run hello", "opencode"),
        ("/opt/Python.app/Contents/MacOS/Python /opt/bin/aider --yes", "aider"),
        ("python3.12 -u -m aider", "aider"),
        ("agent --use-system-ca /home/me/.local/share/cursor-agent/versions/1/index.js", "cursor"),
        ("cursor-agent", "cursor"),
        ("node /usr/local/bin/copilot", "copilot"),
        ("'openclaw-gateway   '", "openclaw"),
        ("mybot --serve", "mybot"),
        ("'/my tools/mybot'", "mybot"),
        ("/bin/sh ./mybot", "mybot"),
    ],
)
def test_these_are_sessions(line, tool):
    assert recognise(shlex.split(line)) == (tool, Kind.SESSION)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "claude",
        "kairos up",
        "kairos workflow run nightly",
        "kairos run --help",
        "codex queue --thread t --message hello",
        "codex --version",
        "codex-linux-sandbox --sandbox-policy x",
        "opencode api get /api/session",
        "gemini mcp list",
        "agent -config /etc/agent.yaml",
        "vim aider",
        "sh -c codex",
        "zsh -ilc 'tail -f logs/aider'",
        "grep mybot",
        "mybots",
    ],
)
def test_these_are_not_by_their_command_line(line):
    assert recognise(shlex.split(line)) is None


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("codex app-server --listen unix:// --managed-daemon", Kind.DAEMON),
        ("codex app-server daemon pid-update-loop", Kind.HELPER),
        ("opencode serve --service", Kind.DAEMON),
        ("claude.exe daemon run", Kind.DAEMON),
    ],
)
def test_the_tree_is_cut_at_these(line, kind):
    assert recognise(shlex.split(line))[1] is kind


WORDS = ["node", "kairos", "run", "codex", "opencode", "--name", "--service", "--", "-c", "", " "]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=5), max_size=6))
def test_any_command_line_is_an_answer_and_never_an_error(words):
    assert (recognise(words) or ("run",))[0] in [tool.tool for tool in TOOLS]


def test_a_projects_slug_has_a_dash_for_each_utf_16_unit_as_claude_codes_has():
    assert slug_of("/src/é_🚀.js") == "-src------js"


def test_no_kept_variable_could_hold_a_secret():
    assert not [
        n for n in KEPT_VARIABLES if any(w in n for w in ("KEY", "TOKEN", "PASS", "SECRET"))
    ]


def test_a_pattern_that_backtracks_without_end_is_dropped_with_a_warning(caplog):
    slow = recognisers([ToolSettings(name="slow", command="(a|aa)+$")])[1]
    assert slow.match(CommandLine.parse(["aa"]))
    assert not slow.match(CommandLine.parse(["a" * 900 + "!"]))
    assert not slow.match(CommandLine.parse(["aa"]))
    assert "slow is no longer recognised" in caplog.text
