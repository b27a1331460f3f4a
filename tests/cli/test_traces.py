import json
import time

import pytest
from click.testing import CliRunner

from kairos_cli.main import kairos as command
from kairos_core.errors import BadInputError
from tests.support.history import fill_history


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def strict(home, tmp_path):
    """Settings under which the recorded history has something to say."""
    fill_history(home, ["api", "web"], time.time(), days=0.1)
    path = tmp_path / "strict.yaml"
    path.write_text("unusual_use: {floors: {memory: {hour: 100MB}}}")
    return path


def test_replay_shows_what_another_threshold_would_have_done(strict):
    assert run("replay") == "No rule would have fired.\n"
    events = json.loads(run("replay", "--json", "--config", strict))
    assert {(e["event"], e["session"], e["resource"]) for e in events} == {
        (kind, session, "memory") for kind in ("alert", "ask") for session in ("api", "web")
    }
    assert "2 alerts, 2 asks" in run("replay", "--config", strict)


def test_an_exported_trace_replays_as_the_history_does(strict, tmp_path):
    trace = tmp_path / "week.csv.gz"
    run("export", trace)
    from_trace, from_history = (
        [(round(e["time"]), e["event"], e["session"]) for e in json.loads(run(*a, "--json"))]
        for a in (("replay", trace, "--config", strict), ("replay", "--config", strict))
    )
    assert from_trace == from_history != []


def test_export_keeps_to_the_time_asked_for_and_spares_an_existing_file(strict):
    rows = json.loads(run("export", "--since", "30m", "--json"))
    assert {row["session"] for row in rows} == {"api", "web", None}
    assert min(row["time"] for row in rows) > time.time() - 40 * 60
    with pytest.raises(BadInputError, match="--force"):
        run("export", strict)


def test_with_no_history_export_gives_a_header_and_replay_says_what_to_do():
    assert run("export").startswith("time,session,cpu_cores,")
    with pytest.raises(BadInputError, match="no history is recorded yet"):
        run("replay")
