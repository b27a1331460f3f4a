import json
import re
from pathlib import Path

import pytest
import yaml

from kairos_core.documents import read_document
from kairos_core.errors import BadInputError
from kairos_core.settings.model import Settings
from kairos_core.settings.watches import TYPES, watch_warnings
from tests.support.settings import settings_from
from tests.support.watching import EXAMPLE

AS_TYPED = """\ufeffWatches:
  - ID: site-git
    Type: Git
    Path: $HOME/src/site/
    Alert-On:
      - Uncommitted_Changes
      - unpushed-commits
      - DEPLOY_FAILURES
  - {id: jobs, type: cron-health, alert on: consecutive_failures>2}
  - {id: agents, type: Agent Logs, path: ~/notes/agents.md, alert_on: [no_new_entries > 6 H]}
  - {id: dashboard, type: file_watch, paths: ~/src/dashboard, alert_on: "build_error "}
quiet_hours:
  start: 11pm
  end: 7:00
  timezone: America/New_York
  override_for: Critical
""".replace("\n", "\r\n")


def meaning(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    settings = read_document(tmp_path / name).validate(Settings)
    samples = [dict.fromkeys(w.VARIABLES, n) for w in settings.watches for n in (0, 2, 3, 21_601)]
    return settings.quiet_hours, [
        (
            watch.model_dump(exclude={"alert_on"}),
            [
                (c.alert, [c.expression.holds(values) for values in samples])
                for c in watch.conditions
            ],
        )
        for watch in settings.watches
    ]


@pytest.mark.parametrize("text", [EXAMPLE, yaml.safe_dump(json.loads(EXAMPLE)), AS_TYPED])
def test_the_example_means_the_same_as_json_as_yaml_and_as_people_type_it(tmp_path, text):
    expected = meaning(tmp_path, "kairos.json", EXAMPLE)
    assert meaning(tmp_path, "kairos.yaml", text) == expected
    assert expected[1][0][0]["path"] == Path.home() / "src" / "site"


@pytest.mark.parametrize(
    ("watch", "message"),
    [
        ("type: git, pth: /a", "kairos.yaml:2: watches[0].pth: unknown key; did you mean 'path'?"),
        ("type: gti", "watches[0].type: unknown type 'gti'; did you mean 'git'?"),
        ("path: /a", "watches[0].type: this is required; choose from git, cron_health"),
        ("type: git", "add `path` or `paths`"),
        ("type: git, path: src", "start it with / or ~/"),
        ("type: git, path: /a, alert_on: uncomitted_changes", "mean 'uncommitted_changes'?"),
        ("type: git, path: /a, alert_on: build_error", "unknown name 'build_error'"),
        ("type: git, path: /a, alert_on: 'true'", "this tests nothing"),
        ("type: git, path: /a, interval: 10", "write it with a unit"),
        ("type: agent_logs, path: /a, alert_on: no_new_entries > 6", "18: no_new_entries needs a"),
        ("type: agent_logs, path: /a, alert_on: no_new_entries", "compare no_new_entries with a"),
        ("type: file_watch, path: /a, error_pattern: '('", "not a regular expression"),
        ("type: file_watch, path: /a, front_matter: {a: b}", "front_matter: expected true, false"),
        ("type: cron_health, schedules: {backup: 3am}", "schedules.backup: '3am' is not a cron"),
        ("type: http, url: example.org", "not a web address"),
        ("type: cron_health}, {id: w, type: cron_health", "2 watches have the id 'w'"),
    ],
)
def test_a_mistake_is_named_when_the_file_loads(watch, message):
    with pytest.raises(BadInputError, match=re.escape(message)):
        settings_from(f"watches:\n  [{{id: w, {watch}}}]")


def test_a_missing_path_is_only_a_warning(tmp_path):
    watches = settings_from(f"watches: [{{id: w, type: git, paths: [{tmp_path}, /gone]}}]").watches
    assert list(watch_warnings(watches)) == [
        (("watches", 0, "paths"), "/gone does not exist; that will raise an alert")
    ]


@pytest.mark.parametrize("kind", TYPES.values())
def test_every_key_name_and_alert_type_is_documented(kind):
    page = (Path(__file__).parents[2] / "docs" / "watchers.md").read_text()
    names = [*kind.model_fields, *kind.VARIABLES, *kind.SEVERITIES]
    assert [name for name in names if f"`{name}`" not in page] == []
    assert {variable.alert for variable in kind.VARIABLES.values()} == set(kind.SEVERITIES)
