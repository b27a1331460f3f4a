import json
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from html.parser import HTMLParser
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos_core.agents.messenger import Stage as Progress
from kairos_core.errors import BadInputError, UnavailableError
from kairos_core.evidence import Command, Evidence, File
from kairos_core.leftovers import Kind, Leftover
from kairos_core.readings import Reading
from kairos_core.snapshot import ApplicationSample
from kairos_core.units import GB, HOUR, MB
from kairos_responder.intake.bodies import parse_api_v2
from kairos_responder.pages.today import MOMENTS_SHOWN
from kairos_responder.workflows.runs import StepRecord, Trigger
from tests.support.responder import an_alert
from tests.support.stage import REPLY, Stage

PAGES = ("/", "/sessions", "/hardware", "/charts", "/runs", "/settings")
MARKUP = "\"'><evil onx=1>`</code>{{7*7}}\u202e"


class Read(HTMLParser):
    """A page's words, and every tag and attribute in it."""

    def __init__(self, page):
        super().__init__()
        self.names, self.links, self._words = set(), [], []
        self.feed(page)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.names |= {tag, *dict(attrs)}
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self._words.append(data)


@pytest.fixture
def stage(home, clock):
    stage = Stage(home, clock, watches=[{"id": "site", "type": "git", "path": "/src/site"}])
    for name in ("api", "web"):
        stage.session(name)
    stage.work(3)
    return stage


def words(stage, path):
    return Read(stage.page(path)).text


def test_a_fresh_install_has_every_page_with_nothing_inline_and_no_dead_link(home, clock):
    stage = Stage(home, clock)
    pages = [Read(stage.page(path)) for path in PAGES]
    assert "All is well" in pages[0].text
    assert not [n for page in pages for n in page.names if n == "style" or n.startswith("on")]
    for link in {link for page in pages for link in page.links if not link.startswith("#")}:
        assert stage.client.get(link).status_code == 200, link


def test_today_tells_an_incident_from_the_ask_to_the_recovery(stage):
    stage.incident()
    today = words(stage, "/")
    assert "1 thing is worth a glance" in today
    assert re.search(rf"Asked at 12:\d\d; answered at 12:\d\d: Kairos \w+: {REPLY}", today)
    assert "/src/api/target/debug/build.log held by cargo 5.1 GB" in today
    stage.work(15)
    today = words(stage, "/")
    assert "All is well" in today
    assert REPLY in today
    assert "Back to normal since" in today


def test_the_most_urgent_comes_first_and_what_is_dealt_with_steps_back(stage):
    levels = {"Low": "low", "Glance": "medium", "Loud": "critical", "High": "high"}
    stage.receive([an_alert(name, level) for name, level in levels.items()])

    def order():
        return re.findall(r"<h2>(Low|Glance|Loud|High)</h2>", stage.page("/"))

    assert order() == ["Loud", "High", "Glance"]
    assert "2 things need you" in words(stage, "/")
    stage.client.post("/api/v1/acknowledgements", json={"alerts": ["Loud"]})
    assert order() == ["High", "Glance", "Loud"]
    assert "1 thing needs you" in words(stage, "/")


def test_a_storm_is_counted_and_not_listed(stage):
    stage.receive([an_alert(instance=str(n)) for n in range(MOMENTS_SHOWN + 70)])
    today = words(stage, "/")
    assert "100 things need you" in today
    assert "And 70 more alerts" in today


def test_today_says_when_quiet_hours_change_and_what_waits(stage):
    assert "Quiet hours begin at 23:00, in 11 hours" in words(stage, "/")
    stage.clock.sleep(12 * HOUR)
    stage.receive([an_alert("BackupLate", at=stage.clock.now())])
    stage.work(1)
    today = words(stage, "/")
    assert "Quiet hours end at 07:00" in today
    assert "Waiting for the summary BackupLate Next summary: 07:00." in today


def test_today_lists_the_watchers(stage):
    stage.watched = [Reading("site", {"path": "/src/site"}, 1, failure="it is no repository")]
    assert "site /src/site Failed it is no repository" in words(stage, "/")


def test_sessions_come_alerts_first_and_can_be_sorted_and_searched(stage):
    def order(query):
        return re.findall(r'<tr id="session-(\w+)"', stage.page(f"/sessions{query}"))

    stage.incident("web")
    stage.work(1, api={"cpu_cores": 2})
    assert order("") == ["web", "api"]
    assert order("?sort=cpu") == ["api", "web"]
    assert order("?q=WE") == ["web"]


def test_sessions_shows_leftovers_and_the_commands_that_clear_them(stage):
    stage.left = [
        Leftover(Kind.PROCESS, "s", "old", "codex", None, GB, True, 7, "node", ports=(80,))
    ]
    page = words(stage, "/sessions")
    assert "old node (pid 7) port 80 1 GB" in page
    assert "kairos stop --leftovers" in page


def test_a_session_shows_its_rules_and_stays_after_it_has_gone(stage):
    stage.incident()
    page = words(stage, "/sessions/api")
    assert "Disk writes firing" in page
    assert "CPU nothing fires" in page
    del stage.use["api"]
    stage.work(1)
    page = words(stage, "/sessions/api")
    assert "This session has ended" in page
    assert REPLY in page
    assert "Ask to clean up" not in page
    assert stage.client.get("/sessions/nobody").status_code == 404


def test_hardware_gives_the_time_left_and_who_is_behind_it(stage):
    stage.mount(free_bytes=60 * GB)
    stage.applications = (ApplicationSample("Docker", 0, 4 * GB, 0),)
    stage.clock.sleep(2 * HOUR)
    stage.work(60, fill=10 * MB, api={"disk_write_rate": 10 * MB})
    page = words(stage, "/hardware")
    assert "Disk filling" in page
    assert re.search(r"24 GB free of 1 TB Full in 4\d minutes", page)
    assert "Who holds it Docker not a session 4 GB" in page
    assert "Who is writing now api" in page
    assert '<a href="/hardware">Hardware</a>' in stage.page("/").partition("<main")[2]


@pytest.mark.parametrize("part", ["exporter", "rules"])
def test_every_page_stays_useful_while_a_part_is_down(stage, part, monkeypatch):
    def down(*arguments):
        raise UnavailableError("it is not running")

    stage.incident()
    stage.exporter_up = part != "exporter"
    if part == "rules":
        monkeypatch.setattr(stage.rules, "_read", down)
    pages = {path: words(stage, path) for path in (*PAGES, "/sessions/api")}
    for path in ("/", "/sessions", "/hardware", "/charts", "/sessions/api"):
        assert re.search(f"The {part} do(es)? not answer", pages[path]), path
    assert REPLY in pages["/"]
    assert REPLY in pages["/sessions/api"]


def test_markup_from_anywhere_stays_text(stage):
    stage.session(MARKUP)
    stage.tools[MARKUP] = MARKUP
    stage.command_list = (Command(MARKUP, MARKUP, (1,), disk_write_rate=MB),)
    stage.found = Evidence(stage.command_list, files=(File(MARKUP, GB, holder=MARKUP),))
    stage.applications = (ApplicationSample(MARKUP, 1, GB, MB),)
    stage.mount(MARKUP, size_bytes=100 * GB, free_bytes=GB)
    stage.left = [Leftover(Kind.WORKTREE, MARKUP, MARKUP, MARKUP, path=MARKUP + "\udcff")]
    stage.watched = [Reading("site", {"path": MARKUP}, 1, summary=MARKUP)]
    stage.tool.stage, stage.tool.reply = Progress.ANSWERED, MARKUP
    stage.work(10, **{MARKUP: {"disk_write_rate": 50 * MB}})
    texts = dict.fromkeys(("summary", "description", "advice", "evidence"), MARKUP)
    outside = an_alert(
        MARKUP, annotations=texts | {"runbook_url": "javascript:x"}, **{MARKUP: MARKUP}
    )
    stage.receive([replace(outside, url="javascript:x")])
    run = stage.workflows.store.add(MARKUP, {}, Trigger.ALERT, {"title": MARKUP})
    step = StepRecord(path="1", kind="shell", name=MARKUP, started_at=1, output=MARKUP)
    stage.workflows.store.save_step(run, step)
    channel = {"channels": {MARKUP: {"desktop": True}}}
    assert stage.client.patch("/api/v1/settings", json=channel).status_code == 200
    name = quote(MARKUP, safe="")
    for path in (*PAGES, f"/sessions/{name}", f"/charts?session={name}", f"/runs/{run}"):
        page = Read(stage.page(path))
        assert "<evil onx=1>" in page.text, path
        assert "\u202e" not in page.text, path
        assert not page.names & {"evil", "onx"}, path
        assert all(link.startswith(("/", "#")) for link in page.links), path


ODD = st.text(max_size=8) | st.sampled_from(
    [
        *("kairos", "laptop", "api", "disk", "memory", "/", "nan", "-1e400", '{"api": 1}', "[]"),
        '{"files": [{"path": "", "size_bytes": 1e999, "growth_rate": NaN}]}',
        '{"commands": [{"name": "", "session": "", "pids": []}], "ports": []}',
    ]
)
KEYS = "source host session resource mount severity evidence blamed description seconds_left"
FIELDS = st.dictionaries(st.sampled_from(KEYS.split()), ODD, min_size=5)
TIMES = st.sampled_from(["0001-01-01T00:00:01Z", "1900-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])


def test_no_alert_that_a_sender_can_post_breaks_a_page(stage):
    stage.client.patch("/api/v1/settings", json={"quiet_hours": {"timezone": "Pacific/Auckland"}})

    @settings(max_examples=25)
    @given(FIELDS, FIELDS, st.dictionaries(st.sampled_from(["startsAt", "endsAt"]), TIMES))
    def check(labels, annotations, times):
        posted = {"labels": labels | {"alertname": "Odd"}, "annotations": annotations} | times
        with suppress(BadInputError):
            stage.receive(parse_api_v2(json.dumps([posted]).encode(), stage.clock.now()))
        for path in ("/", "/sessions", "/sessions/api", "/hardware"):
            stage.page(path)

    check()


def test_a_browser_that_is_not_signed_in_is_told_how_and_nothing_else(stage):
    accept = "text/html,application/xml;q=0.9,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7"
    answer = stage.app.test_client().get("/sessions/api", headers={"Accept": accept})
    assert answer.status_code == 401
    assert "<pre>kairos open</pre>" in answer.text
    assert "laptop" not in answer.text


def test_templates_are_compiled_once_and_a_bad_cache_harms_no_page(stage, home, monkeypatch):
    def view_anew():
        stage.app.jinja_env.cache.clear()
        return stage.page("/runs")

    page, folder = view_anew(), home.state / "templates"
    with monkeypatch.context() as patch:
        patch.setattr(stage.app.jinja_env, "compile", None)
        assert view_anew() == page
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes()[:20])
    assert view_anew() == page
    shutil.rmtree(folder)
    folder.touch()
    assert view_anew() == page


def test_a_browser_that_signs_in_waits_for_no_template_to_compile(stage, monkeypatch):
    stage.client.post("/api/v1/sign-in-links")
    monkeypatch.setattr(stage.app.jinja_env, "compile", None)
    assert all("Kairos" in stage.page(path) for path in PAGES)


def test_every_page_says_when_messages_do_not_go_out(stage):
    stage.receive([an_alert("Loud", "critical")])
    stage.work(1)
    assert "have not gone out" not in words(stage, "/")
    stage.work(4)
    assert all("on desktop have not gone out since 12:0" in words(stage, path) for path in PAGES)


def test_runs_names_a_workflow_file_that_cannot_be_used(stage, home):
    home.workflows.mkdir()
    (home.workflows / "mend.yaml").write_text("steps: 1")
    assert "mend.yaml is not in use: mend.yaml:1: steps: expected a list" in words(stage, "/runs")
