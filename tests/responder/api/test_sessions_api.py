import pytest

from kairos_core.units import MB
from tests.support.stage import Stage


@pytest.fixture
def stage(home, clock):
    stage = Stage(home, clock)
    for name in ("web", "api", "docs"):
        stage.session(name)
    stage.work(5)
    return stage


def test_a_row_joins_the_use_the_alert_and_the_ask(stage):
    stage.incident("api")
    row = stage.client.get("/api/v1/sessions/API").json
    assert row["use"]["disk"] == pytest.approx(12 * MB, rel=0.2)
    assert (row["alert"]["resource"], row["ask"]["state"]) == ("disk", "answered")
    assert row["commands"][0]["name"] == "cargo"
    assert "environment" not in row


def test_the_list_is_by_name_and_paged(stage):
    first = stage.client.get("/api/v1/sessions?limit=2")
    assert [row["name"] for row in first.json] == ["api", "docs"]
    last = stage.client.get(first.headers["Link"].partition(">")[0][1:])
    assert ([row["name"] for row in last.json], "Link" in last.headers) == (["web"], False)


def test_an_unknown_session_gets_the_nearest_name(stage):
    answer = stage.client.get("/api/v1/sessions/apo")
    assert (answer.status_code, "did you mean 'api'" in answer.text) == (404, True)


def test_history_shows_sleep_as_a_gap_and_outlives_the_session(stage):
    stage.clock.sleep(600)
    stage.work(5)
    del stage.use["api"]
    stage.work(1)
    query = "/api/v1/history?session=api&resource=memory&span=20m&points=20"
    values = stage.client.get(query).json["values"]
    assert all(values[:3] + values[-4:-1])
    assert values[5:13] == [None] * 8
    assert stage.client.get(query.replace("20m", "1200")).json["values"] == values
    assert stage.client.get("/api/v1/history?session=nobody").status_code == 404
