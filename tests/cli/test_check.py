import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from kairos_cli.commands.check import check

TEXTING = """
steps:
  - kind: condition
    if: alert.big
    else:
      - {kind: notify, message: x, target: imessage, to: "+15555550100"}
      - {kind: notify, message: x, target: phone}
      - {kind: notify, message: x}
"""


def verdicts(home, settings="", **workflows):
    home.settings_file.write_text(settings)
    home.workflows.mkdir()
    for name, text in workflows.items():
        (home.workflows / name).write_text(text)
    printed = CliRunner().invoke(check, ["--json"]).stdout
    return {verdict["file"].rpartition("/")[2]: verdict for verdict in json.loads(printed)}


def test_it_takes_the_files_that_the_daemon_takes(home):
    good = "name: same\nsteps: [{kind: wait, for: 1s}]"
    files = {"a.yml": good, "b.yaml": good, "C.YAML": "steps: 1", ".d.yaml": "[", "e.yxml": "["}
    found = {name: verdict["ok"] for name, verdict in verdicts(home, **files).items()}
    assert found == {"kairos.yaml": True, "a.yml": True, "b.yaml": False, "C.YAML": False}


def test_workflows_are_not_passed_while_the_settings_are_bad(home):
    found = verdicts(home, "listn: 1", **{"a.yaml": TEXTING})
    assert "mend the settings first" in found["workflows"]["errors"][0]


@pytest.mark.parametrize(("platform", "counts"), [("linux", [1, 2]), ("darwin", [0, 0])])
def test_imessage_draws_a_warning_away_from_a_mac(home, monkeypatch, platform, counts):
    monkeypatch.setattr("kairos_core.settings.channels.sys", SimpleNamespace(platform=platform))
    found = verdicts(home, "channels: {phone: {imessage: me@example.org}}", **{"a.yaml": TEXTING})
    assert [len(verdict["warnings"]) for verdict in found.values() if verdict["ok"]] == counts
    for line, warning in enumerate(found["a.yaml"]["warnings"], 6):
        assert f"a.yaml:{line}: steps[0].else[{line - 6}]: iMessage needs macOS" in warning


def test_quiet_hours_that_lack_a_pm_draw_a_warning(home):
    [warning] = verdicts(home, "quiet_hours: 11-7am")["kairos.yaml"]["warnings"]
    assert "11:00 to 07:00 is most of the day" in warning


def test_a_folder_that_can_hold_no_session_draws_a_warning(home):
    [warning] = verdicts(home, "sessions: {only_under: ~/src/*}")["kairos.yaml"]["warnings"]
    assert "src/* is no folder" in warning
