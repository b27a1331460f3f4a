"""One contract for the rules as called directly and as reached over HTTP."""

import json

import pytest
from flask_openapi3.openapi import OpenAPI

from kairos_core.client import Client
from kairos_core.errors import NotFoundError
from kairos_core.insight import MAX_CHART_POINTS
from kairos_core.remote.rules import RemoteRules
from kairos_core.resources import Resource
from kairos_core.units import GB, HOUR, MB, MINUTE, WEEK
from kairos_rules.routes import rules_routes
from tests.support.history import fill_history
from tests.support.rules import Rig


@pytest.fixture(params=["direct", "remote"])
def insight(request, home, clock, monkeypatch):
    fill_history(home, ["api", "ended"], clock.now() - HOUR, days=0.2)
    rig = Rig(home, clock)
    rig.session("api", disk_write_rate=5 * MB)
    rig.run(12 * MINUTE, fill=5 * MB)
    if request.param == "direct":
        return rig.rules
    app = OpenAPI("rules")
    app.register_api(rules_routes(rig.rules))
    app.testing = True

    def answer(self, method, path):
        response = app.test_client().open(path, method=method)
        return json.dumps(response.json), response.headers

    monkeypatch.setattr(Client, "request", answer)
    return RemoteRules(home)


def test_standings_cover_the_present_sessions(insight):
    standings = {(each.session, each.resource): each for each in insight.standings()}
    assert list(standings) == [("api", resource) for resource in Resource]
    disk = standings["api", Resource.DISK]
    assert disk.unusual
    assert disk.usual < disk.threshold < 5 * MB
    assert (disk.sparkline[0], disk.sparkline[-1]) == (None, pytest.approx(5 * MB))
    assert not standings["api", Resource.CPU].unusual


def test_ended_sessions_stay_on_record(insight):
    assert [each.session for each in insight.recorded()] == ["api", "ended"]


def test_a_chart_leaves_gaps_empty_and_bounds_its_points(insight):
    chart = insight.chart(Resource.MEMORY, 2 * HOUR, "api", points=12)
    assert [value is None for value in chart.values] == [False] * 5 + [True] * 5 + [False] * 2
    assert chart.threshold == 2 * GB
    assert len(insight.chart(Resource.CPU, WEEK, points=10**6).times) == MAX_CHART_POINTS


def test_free_space_comes_with_its_floor_and_its_pace(insight):
    assert insight.free_space(HOUR)["/"].threshold == 20 * GB
    (disk,) = (each for each in insight.outlooks() if each.mount == "/")
    assert disk.fall_rate == pytest.approx(MB)
    assert disk.seconds_left == pytest.approx(496.4 * GB / MB)


def test_explain_gives_each_rule_its_state_and_reason(insight):
    found = insight.explain("api")
    assert {each.rule for each in found} >= {"above_usual", "above_others", "leak", "storm"}
    firing = {(e.rule, e.resource) for e in found if e.state == "firing"}
    assert firing == {("open_alert", "disk"), ("above_usual", "disk")}
    assert "under the floor of 3 cores" in found[0].sentence
    assert {each.state for each in insight.explain("ended") if each.rule == "leak"} == {"unknown"}


def test_explain_tells_an_open_alert_from_the_rule_that_raised_it(insight):
    firing = [each for each in insight.explain("api") if each.state == "firing"]
    assert [each.rule for each in firing] == ["open_alert", "above_usual"]
    assert firing[0].sentence.startswith("An alert is open, with the figures of its worst moment.")


def test_explain_tells_a_first_step_under_way_from_a_figure_that_is_missing(home, clock):
    def about_disk():
        return next(e.sentence for e in rig.rules.explain("api") if e.resource is Resource.DISK)

    rig = Rig(home, clock)
    rig.session("api", disk_write_rate=None)
    rig.run(5, 5)
    assert about_disk() == "Its first step is not yet recorded; that takes up to 1 minute."
    rig.run(2 * MINUTE)
    assert about_disk() == "The last step has no figure for its disk writes."


def test_an_unknown_session_is_refused(insight):
    with pytest.raises(NotFoundError):
        insight.explain("nobody")
