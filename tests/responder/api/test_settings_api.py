import json

import pytest

from kairos_responder.api.tampering import notice_of_change
from tests.support.clock import NOON
from tests.support.receiver import Receiver
from tests.support.settings import settings_from
from tests.support.stage import Stage
from tests.support.waiting import wait_for

URL = "/api/v1/settings"
SECRETS = {
    "channels": {"phone": {"url": "ntfy://127.0.0.1:1/hush-topic"}},
    "notifications": {"heartbeat": {"url": "http://127.0.0.1:1/hush-beat"}},
    "watches": [
        {"id": "up", "type": "http", "url": "http://127.0.0.1:1", "headers": {"X-Key": "hush-key"}},
        {"id": "shop", "type": "http", "url": "http://me:p@hush@127.0.0.1:1/?key=hush"},
        {"id": "site", "type": "git", "path": "/src/site", "github": {"token": "hush-token"}},
        {"id": "jobs", "type": "cron_health", "alert_on": "consecutive_failures > 2"},
    ],
    "agents": {"local": {"command": "API_KEY=hush ask-a-model"}},
    "sessions": {"tools": [{"name": "mybot", "command": "^mybot"}]},
}


@pytest.mark.parametrize("media_type", ["application/json", "application/merge-patch+json"])
def test_a_patch_is_applied_and_logged(home, clock, media_type):
    stage = Stage(home, clock)
    patch = json.dumps({"quiet_hours": {"start": "10pm"}})
    answer = stage.client.patch(URL, data=patch, content_type=media_type)
    assert answer.json["quiet_hours"]["start"] == "22:00"
    assert stage.client.get(URL).json == answer.json
    assert stage.client.get(f"{URL}/changes").json == [
        {
            "at": clock.now(),
            "by": "the API",
            "key": "quiet_hours.start",
            "before": "23:00",
            "after": "22:00",
        }
    ]


def test_a_stale_etag_is_refused_whoever_changed_the_settings(home, clock):
    stage = Stage(home, clock)

    def patch(etag, cap):
        return stage.client.patch(
            URL, json={"asks": {"daily_cap": cap}}, headers={"If-Match": etag}
        )

    first = stage.client.get(URL).headers["ETag"]
    second = patch(first, 1).headers["ETag"]
    assert patch(first, 2).status_code == 412
    home.settings_file.write_text("host: another")
    assert patch(second, 2).status_code == 412
    assert stage.store().asks.daily_cap == 1
    assert patch("*", 3).status_code == 200


def test_secrets_are_never_returned(home, clock):
    stage = Stage(home, clock, **SECRETS)
    answers = [
        stage.client.patch(URL, json={"channels": {"phone": {"url": "json://127.0.0.1:1/hush"}}}),
        stage.client.patch(URL, json={"channels": {"phone": {"url": "hush, no URL"}}}),
        *(
            stage.client.get(path)
            for path in (URL, f"{URL}/sources", f"{URL}/changes", "/settings")
        ),
    ]
    assert [answer.status_code for answer in answers] == [200, 400, 200, 200, 200, 200]
    assert not [answer for answer in answers if "hush" in answer.text]


def test_what_a_get_returned_can_be_sent_back_with_one_change(home, clock):
    stage = Stage(home, clock, **SECRETS)
    before = stage.store()
    document = stage.client.get(URL).json
    document["asks"]["daily_cap"] = 3
    assert stage.client.patch(URL, json=document).status_code == 200
    assert (stage.store().channels, stage.store().watches) == (before.channels, before.watches)
    assert [o.key for o in stage.store.layers.overlay.overrides] == [("asks", "daily_cap")]


def test_a_hidden_secret_cannot_be_moved(home, clock):
    stage = Stage(home, clock, **SECRETS)
    hidden = stage.client.get(URL).json["channels"]["phone"]
    answer = stage.client.patch(URL, json={"channels": {"other": hidden}})
    assert (answer.status_code, "send the real value" in answer.text) == (400, True)


def test_a_command_is_refused_with_the_file_to_edit(home, clock):
    answer = Stage(home, clock).client.patch(URL, json={"agents": {"x": {"command": "true"}}})
    assert answer.status_code == 403
    assert str(home.settings_file) in answer.json["error"]


@pytest.mark.parametrize(
    ("patch", "words"),
    [
        ({"unusual_use": {"enabled": False}}, "detection of unusual use was turned off"),
        ({"unusual_use": {"ask": False}}, "asking sessions was turned off"),
        ({"notifications": {"enabled": False}}, "telling you was turned off"),
        ({"quiet_hours": {"override_for": []}}, "waking you for critical alerts was turned off"),
        ({"quiet_hours": {"start": "9pm"}}, "quiet hours were widened"),
        ({"quiet_hours": {"start": "0:00", "end": "23:59"}}, "quiet hours were widened"),
        ({"quiet_hours": {"start": "0:00", "end": "23:59", "override_for": []}}, "turned off"),
        ({"channels": {"ops": None}}, "the channel ops was removed"),
        ({"channels": {"ops": {"webhook": "http://127.0.0.1:1/"}}}, "the channel ops was changed"),
    ],
)
def test_silencing_is_told_on_the_channels_as_they_were(home, clock, patch, words):
    with Receiver() as receiver:
        stage = Stage(home, clock, channels={"ops": {"webhook": receiver.url}})
        assert stage.client.patch(URL, json={"asks": {"daily_cap": 3}}).status_code == 200
        assert stage.client.patch(URL, json=patch).status_code == 200

        def delivered():
            stage.notifier.tick()
            stage.notifier.delivery.tick()
            clock.advance(1)
            return receiver.messages

        [message] = wait_for(delivered, "the notice")
    assert words in message["title"]


def test_a_mistyped_address_is_not_blamed_on_the_ingest_token(home, clock):
    stage = Stage(home, clock)
    ingest = {"Authorization": f"Bearer {stage.tokens.ingest}"}
    assert stage.client.post("/webhooks", headers=ingest).status_code == 404
    assert stage.client.get(URL, headers=ingest).status_code == 403


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        ("end: 7am", "end: 8am", True),
        ("enabled: no", "enabled: yes", True),
        ("timezone: UTC", "timezone: Asia/Tokyo", True),
        ("override_for: [critical, high]", "override_for: critical", True),
        ("start: 10pm, end: 8am", "start: 11pm, end: 7am", False),
        ("enabled: yes", "enabled: no", False),
    ],
)
def test_only_quiet_hours_that_hold_back_more_are_told(before, after, told):
    old, new = (settings_from(f"quiet_hours: {{{keys}}}") for keys in (before, after))
    assert bool(notice_of_change(old, new, "the API", NOON)) == told


@pytest.mark.parametrize(
    ("patch", "status", "words"),
    [
        ({"nope": {}}, 400, "nope: unknown key"),
        ({"asks": {"nope": {}}}, 400, "asks.nope: unknown key"),
        ({"quiet_hour": None}, 400, "did you mean 'quiet_hours'?"),
        ({"asks": {"daily_capp": None}}, 400, "did you mean 'daily_cap'?"),
        ({"x" * 201: {"a": None}}, 400, "a key is longer than the limit"),
        ({"\ud800": 1}, 400, "half a character"),
        ({"notifications": {"intake": {"keep_most": 10**30}}}, 400, "keep_most: more than"),
        ({"sample_interval": {}}, 400, "sample_interval"),
        ({"channels": {"new": {}}}, 400, "give exactly one"),
        ({"agents": {"new": {}}}, 403, "only through a file"),
        ({"asks": {}, "channels": {"never-there": None}, "Quiet-Hours": None}, 200, ""),
    ],
)
def test_no_odd_key_or_value_slips_past_the_checks(home, clock, patch, status, words):
    answer = Stage(home, clock).client.patch(URL, json=patch)
    assert answer.status_code == status
    assert words in answer.json.get("error", "")
