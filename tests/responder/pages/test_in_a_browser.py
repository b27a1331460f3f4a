import re
from contextlib import contextmanager
from datetime import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.receiver import Receiver
from tests.support.responder import an_alert
from tests.support.stage import REPLY, Stage

# Generous, as in `wait_for`: these are no tests of speed.
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def stage(home, clock):
    stage = Stage(home, clock)
    for name in ("api", "web"):
        stage.session(name)
    stage.work(3)
    stage.incident("api")
    yield stage
    stage.close()


@contextmanager
def signed_in(browser, stage, expected_errors=None, **options):
    """Fails on anything in the console, which is where a breach of the CSP would show."""
    with browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        page, errors = context.new_page(), []
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(stage.serve())
        page.wait_for_url(f"{stage.url}/")
        yield page
    assert not [e for e in errors if not (expected_errors and re.search(expected_errors, e))]


def test_an_incident_is_followed_to_its_chart_acknowledged_and_quiet_hours_changed(browser, stage):
    with signed_in(browser, stage) as page:
        expect(page.locator("blockquote")).to_contain_text(REPLY)
        page.get_by_role("link", name="Session", exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text("api")
        page.get_by_role("link", name="Chart", exact=True).click()
        page.get_by_role("link", name="6 hours").click()
        expect(page.locator("#chart h2")).to_contain_text("api: disk writes")
        expect(page.locator("g.asked")).to_have_count(1)
        expect(page.locator("line.threshold")).to_have_count(1)
        page.wait_for_load_state()
        page.locator(".plot").press("ArrowLeft")
        expect(page.locator("#reading")).to_contain_text(re.compile(r"12:14 · \d+ MB/s"))

        page.goto(stage.url)
        page.get_by_role("button", name="Acknowledge").press("Enter")
        expect(page.locator(".moment footer")).to_contain_text("Acknowledged")
        assert stage.client.get("/api/v1/alerts").json[0]["acknowledged"]

        page.get_by_role("link", name="Quiet hours").click()
        page.wait_for_url("**/settings#quiet-hours")
        page.locator("[name='quiet_hours.start']").fill("21:30")
        page.locator("#quiet-hours").get_by_label("Alert", exact=True).check()
        page.locator("#quiet-hours").get_by_role("button", name="Save").click()
        expect(page.locator("#changes")).to_contain_text("quiet_hours.start 23:00 → 21:30")
        quiet = stage.store().quiet_hours
        assert (quiet.start, quiet.override_for) == (time(21, 30), ("critical", "high"))


def test_a_page_refreshes_itself_and_keeps_what_is_open_and_focused(browser, stage):
    with signed_in(browser, stage, expected_errors="ERR_CONNECTION") as page:
        page.get_by_text("What Kairos wrote").press("Enter")
        stage.receive([an_alert("ServiceDown", "critical")])
        expect(page.locator(".moment h2").first).to_have_text("ServiceDown")
        expect(page).to_have_title("1 thing needs you · Kairos")
        expect(page.get_by_text("What Kairos wrote")).to_be_focused()
        expect(page.locator(".ask pre")).to_be_visible()
        stage.close()
        expect(page.locator("#offline")).to_be_visible()


def test_the_controls_ask_mute_and_manage_channels(browser, stage):
    with Receiver() as receiver, signed_in(browser, stage) as page:
        page.goto(f"{stage.url}/sessions/web")
        page.get_by_role("button", name="Ask to clean up").click()
        expect(page.locator("#asks .ask")).to_have_count(1)
        page.get_by_text("Mute session").click()
        page.get_by_role("button", name="For a day").click()
        expect(page.locator("#toast")).to_have_text("Muted for a day.")

        page.goto(f"{stage.url}/settings")
        page.get_by_role("button", name="Unmute").click()
        expect(page.get_by_role("button", name="Unmute")).to_have_count(0)
        page.get_by_label("Ask sessions about unusual use").uncheck()
        expect(page.locator("#changes")).to_contain_text("unusual_use.ask true → false")
        page.get_by_label("Name", exact=True).fill("ops")
        page.get_by_label("Kind").select_option("webhook")
        page.get_by_label("Address").fill(receiver.url)
        page.get_by_role("button", name="Add").click()
        page.locator("#channel-ops").get_by_role("button", name="Test").click()
        expect(page.locator("#toast")).to_have_text("A test message went out.")
        assert len(receiver.messages) == 1
        expect(page.get_by_label("Address")).to_have_value("")
        receiver.status = 404
        page.locator("#channel-ops").get_by_role("button", name="Test").click()
        expect(page.locator("#toast.failed")).to_contain_text("404")


def test_a_bad_value_is_explained_and_a_lost_update_is_refused(browser, stage):
    with signed_in(browser, stage, expected_errors="status of (400|412)") as page:
        page.goto(f"{stage.url}/settings")
        box = page.get_by_label("Repeat an alert after")
        box.fill("soon")
        box.press("Enter")
        expect(page.locator("#toast.failed")).to_contain_text("'soon' is not a duration")
        stage.client.patch("/api/v1/settings", json={"notifications": {"cool_down": "2h"}})
        expect(page.locator("#changes")).to_contain_text("6h → 2h")
        expect(box).to_have_value("soon")
        box.fill("1h")
        box.press("Enter")
        expect(page.locator("#toast.failed")).to_contain_text("changed elsewhere")
        expect(box).to_have_value("2h")


def test_no_page_is_wider_than_a_phone(browser, stage):
    stage.session("a-session-with-a-very-long-name-" * 3)
    stage.work(1)
    size = {"width": 360, "height": 740}
    with signed_in(browser, stage, viewport=size, color_scheme="dark") as page:
        for path in ("", "sessions", "sessions/api", "hardware", "charts", "runs", "settings"):
            page.goto(f"{stage.url}/{path}")
            assert page.locator("html").evaluate("root => root.scrollWidth") <= 360, path
