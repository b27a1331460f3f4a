import json
import logging
import re
import sys

import pytest
import requests

from kairos_core.alerts import Severity
from kairos_core.features import Feature
from kairos_core.loops import Loop
from kairos_core.settings.channels import Channel
from kairos_responder.notices import Notice
from kairos_responder.notify.channels import apprise_child, apprise_url, transport_for
from kairos_responder.notify.channels.transport import BrokenChannelError, SendError
from kairos_responder.notify.health import channel_checks
from kairos_responder.notify.heartbeat import Heartbeat
from kairos_responder.notify.messages import Message
from tests.support.desktop import stand_in
from tests.support.settings import settings_from
from tests.support.tools import free_port

NASTY = '-e @everyone <@123> <!channel> *b* [x](http://example.org) <b>"q"</b> \\n'
MESSAGE = Message(NASTY, NASTY, Severity.CRITICAL, link="http://127.0.0.1:1/hardware")
SERVICES = {
    "discord": f"discord://{'1' * 18}/{'t' * 68}",
    "slack": "slack://TAAAAAAAA/BAAAAAAAA/aaaaaaaaaaaaaaaaaaaaaaaa",
    "telegram": "tgram://123456789:aaaaaaa_aaaaaaaaa/12345",
}


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH, so that no real notification can show."""
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


@pytest.fixture
def posted_to(monkeypatch):
    """What Apprise would post to a chat service. Its child's code runs here, with no network."""
    bodies = []

    def answer(session, request, **options):
        bodies.append(json.loads(request.body))
        response = requests.Response()
        response.status_code, response._content = 200, b"ok"
        return response

    def in_this_process(command, timeout, stdin):
        return json.dumps(apprise_child.deliver(json.loads(stdin)))

    def posted_to(service, message=MESSAGE):
        transport_for(Channel(url=SERVICES[service])).send(message, 10)
        return bodies[-1]

    monkeypatch.setattr(requests.Session, "send", answer)
    monkeypatch.setattr(apprise_url, "run_sender", in_this_process)
    return posted_to


def test_discord_gets_no_mention_and_no_markup_and_never_too_much(posted_to):
    content = posted_to("discord")["content"]
    assert not re.search(r"@everyone|<@\d|(?<!\\)[*\[<]", content)
    assert content.endswith(MESSAGE.link)
    longest = Message("_" * 150, "*" * 1600, Severity.HIGH, link=MESSAGE.link)
    assert len(posted_to("discord", longest)["content"]) <= 2000


def test_slack_gets_no_mention_and_no_markup(posted_to):
    body = posted_to("slack")
    [attachment] = body["attachments"]
    assert body["mrkdwn"] is False
    assert not re.search(r"<|@everyone", attachment["title"] + attachment["text"])
    assert '&lt;b&gt;"q"' in attachment["text"]


def test_telegram_gets_no_mention_and_no_markup_and_good_news_silently(posted_to):
    body = posted_to("telegram")
    assert re.findall(r"<[^>]*>|@\w", body["text"]) == ["<b>", "</b>"]
    assert body["disable_notification"] is False
    quiet = Message("Resolved", "Yes.", Severity.CRITICAL, silent=True)
    assert posted_to("telegram", quiet)["disable_notification"] is True


@pytest.mark.parametrize(("chats", "waiting"), [("12345/404", {}), ("404/404404", {"phone": 1})])
def test_a_recipient_that_fails_does_not_make_the_others_hear_it_over_and_over(
    desk, posted_to, monkeypatch, chats, waiting
):
    def answer(session, request, **options):
        response = requests.Response()
        is_known = json.loads(request.body)["chat_id"] == 12345
        response.status_code, response._content = (200 if is_known else 400), b"{}"
        return response

    monkeypatch.setattr(requests.Session, "send", answer)
    monkeypatch.setattr(apprise_child.apprise.NotifyBase, "throttle", lambda *_, **__: None)
    desk.configure(channels={"phone": {"url": f"tgram://123456789:aaaaaaa_aaaaaaaaa/{chats}"}})
    desk.notifier.tell(Notice("Title", "Body", Severity.HIGH, "key", channel="phone"))
    desk.notifier.deliver_due()
    assert desk.notifier.delivery.outbox.lengths() == waiting


def test_control_characters_reach_no_channel(desk):
    dirty = "a\x1b[2J\u202e\x00\r\nb"
    desk.fire(dirty, annotations={"description": dirty, "advice": dirty}, session=dirty)
    desk.episodes.note(1, "ask", dirty)
    desk.notifier.tell(Notice(dirty, dirty, Severity.HIGH, "key"))
    [message] = desk.run()
    assert not re.search(r"\\u001b|\\u202e|\\u0000|\\r", json.dumps(message))


def test_imessage_gets_its_text_as_an_argument_and_never_in_the_script(desk, programs):
    calls = stand_in(programs, "osascript")
    address = {"channel": "imessage", "to": "+1 555 555 0100"}
    desk.notifier.tell(Notice("Title", NASTY, Severity.MEDIUM, "key", **address))
    desk.notifier.deliver_due()
    [[*script, separator, recipient, text]] = calls()
    assert (separator, recipient, text) == ("--", "+15555550100", f"Title\n{NASTY}")
    assert "everyone" not in "".join(script)


def test_the_mac_desktop_uses_applescript_or_else_a_notifier_that_opens_the_page(
    programs, monkeypatch
):
    monkeypatch.setattr(sys, "platform", "darwin")
    desktop, scripts = transport_for(Channel(desktop=True)), stand_in(programs, "osascript")
    desktop.send(MESSAGE, 30)
    [[*script, separator, title, body]] = scripts()
    assert (separator, title, body) == ("--", NASTY, NASTY)
    assert "sound name" in "".join(script)

    calls = stand_in(programs, "terminal-notifier")
    desktop.send(MESSAGE, 30)
    assert calls()[0][:6] == [
        "-title",
        f"\\{NASTY}",
        "-message",
        f"\\{NASTY}",
        "-open",
        MESSAGE.link,
    ]


def test_with_no_desktop_and_no_channel_it_says_so(programs, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    [check] = channel_checks(settings_from(), {})
    assert check.finding.startswith("no working channel (desktop: notify-send is not installed")


def test_a_url_that_apprise_cannot_use_is_found_without_sending():
    with pytest.raises(BrokenChannelError, match="cannot use this telegramm:// URL"):
        transport_for(Channel(url="telegramm://hunter2/1")).probe()


@pytest.mark.parametrize(
    "channel",
    [
        {"webhook": "http://me:hunter2@{}/hunter2?key=hunter2"},
        {"url": "ntfy://me:hunter2@{}/hunter2"},
    ],
    ids=["webhook", "apprise"],
)
def test_no_secret_reaches_a_log_a_check_or_a_metric(desk, caplog, channel):
    caplog.set_level(logging.INFO)
    nowhere = f"127.0.0.1:{free_port()}"
    desk.configure(channels={"dead": {kind: url.format(nowhere) for kind, url in channel.items()}})
    desk.fire(severity="critical")
    desk.run(0)
    said = f"{caplog.text} {list(desk.notifier.checks())} {list(desk.notifier.collect())}"
    assert "cannot send to dead" in said
    assert "hunter2" not in said


def test_a_webhook_follows_no_redirect(receiver):
    receiver.status, receiver.answer_headers = 307, {"Location": receiver.url}
    with pytest.raises(SendError, match="HTTP status 307"):
        transport_for(Channel(webhook=receiver.url)).send(MESSAGE, 30)
    assert receiver.refused == 1


def test_the_heartbeat_stops_while_a_loop_is_stalled(desk, receiver):
    desk.configure(notifications={"heartbeat": {"url": receiver.url, "every": "2m"}})
    watched = Feature()
    heartbeat = Heartbeat(desk.context, [watched])
    assert heartbeat.tick() == 120
    watched.loops = [Loop("rules", float, patience=-1)]
    heartbeat.tick()
    assert [request.method for request in receiver.requests] == ["GET"]
    assert [check.finding for check in heartbeat.checks()] == ["the rules loop has stalled"]
