import hmac
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.addresses import Address
from kairos_core.clock import rfc3339
from kairos_core.errors import BadInputError
from kairos_core.tokens import Tokens
from kairos_core.web.app import create_app
from kairos_responder.episodes import Episodes
from kairos_responder.intake import routes
from kairos_responder.intake.bodies import parse_api_v2, parse_webhook
from kairos_responder.notify.wording import describe
from kairos_responder.schema import open_state
from tests.support.clock import NOON, FakeClock
from tests.support.responder import make_context
from tests.support.settings import settings_from

SETTINGS = settings_from(
    "notifications: {intake: {grafana: {secret: sesame, timestamp_header: X-Stamp}}}"
)
GOOD = {"labels": {"alertname": "Good"}}
NEVER = "0001-01-01T00:00:00Z"


@pytest.fixture
def context(home, clock):
    return make_context(home, clock, lambda: SETTINGS)


@pytest.fixture
def post(context):
    tokens = Tokens("admin", "ingest")
    app = create_app(Address("127.0.0.1", 1), tokens, [routes.intake_routes(context)])

    def post(path, body, headers={}):  # noqa: B006
        data = body if isinstance(body, bytes) else json.dumps(body)
        headers = {"Authorization": "Bearer ingest"} | headers
        return app.test_client().post(path, data=data, headers=headers)

    return post


def test_api_v2_gives_a_lease_and_then_a_resolution(post, context, clock):
    alert = {
        "labels": {"alertname": "Hot", "empty": ""},
        "startsAt": "2027-01-05T12:59:00.123456789+01:00",
        "endsAt": rfc3339(NOON + 240),
        "generatorURL": "http://127.0.0.1:9090/graph",
        "fromTheFuture": [1],
    }
    assert post("/api/v2/alerts", [alert]).json == {"received": 1, "on_disk": True}
    stored = context.episodes.get(1).alert
    assert (stored.labels, stored.ends_at) == ({"alertname": "Hot"}, NOON + 240)
    assert stored.starts_at == pytest.approx(NOON - 59.877, abs=0.001)
    clock.advance(60)
    post("/api/v2/alerts", [alert | {"endsAt": rfc3339(NOON + 50)}])
    assert (context.episodes.get(1).ended_at, context.episodes.get(1).recovered) == (
        NOON + 50,
        True,
    )


def test_a_firing_webhook_may_hold_resolved_alerts_and_absence_ends_nothing(post, context):
    start = {"startsAt": rfc3339(NOON - 60), "endsAt": NEVER, "status": "firing"}
    one, two, three = ({"labels": {"alertname": name}} | start for name in ("One", "Two", "Three"))
    group = {"version": "4", "status": "firing", "receiver": "kairos", "truncatedAlerts": 0}
    assert post("/webhook", group | {"alerts": [one, two, three]}).status_code == 200
    ended = two | {"status": "resolved", "endsAt": rfc3339(NOON - 5)}
    post("/webhook", group | {"alerts": [one, ended], "truncatedAlerts": 1})
    assert [episode.alert.name for episode in context.episodes.firing()] == ["One", "Three"]


@pytest.mark.parametrize(
    ("secret", "age", "status"), [("sesame", 0, 200), ("barley", 0, 401), ("sesame", 900, 401)]
)
def test_grafana_s_signature_is_checked(post, context, secret, age, status):
    alert = GOOD | {"status": "firing", "values": {"B": 44.2}, "endsAt": NEVER}
    body = json.dumps({"version": "1", "orgId": 1, "state": "alerting", "alerts": [alert]}).encode()
    stamp = f"{NOON - age:.0f}"
    signature = hmac.new(secret.encode(), f"{stamp}:".encode() + body, "sha256").hexdigest()
    headers = {"X-Grafana-Alerting-Signature": signature, "X-Stamp": stamp}
    assert post("/webhook", body, {"X-Stamp": stamp}).status_code == 401
    assert post("/webhook", body, headers).status_code == status
    assert len(context.episodes.firing()) == (status == 200)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "body: Invalid JSON"),
        (b'[{"labels": {"a": "b"}}', "body: Invalid JSON"),
        (b'[{"labels": {"a": "b"}}] junk', "trailing characters"),
        (b'[{"labels": {"a": "\xff"}}]', "Invalid JSON"),
        pytest.param(b"[" * 100_000, "recursion limit", id="deep"),
        ({"alerts": [GOOD]}, "goes to /webhook"),
        ([GOOD, None], "[1]: "),
        ([GOOD, {}], "[1].labels: Field required"),
        ([GOOD, {"labels": {"a": ""}}], "[1].labels: every value is empty"),
        ([GOOD, {"labels": {"port": 80}}], "[1].labels.port: "),
        ([GOOD, {"labels": {"a": "x" * 5000}}], "at most 4096"),
        ([{"labels": dict.fromkeys(range(129), 1)}], "labels: 129 entries are more than the limit"),
        ([GOOD | {"startsAt": "yesterday"}], "[0].startsAt: "),
        ([GOOD | {"startsAt": rfc3339(NOON), "endsAt": rfc3339(NOON - 1)}], "before startsAt"),
    ],
)
def test_a_bad_body_is_refused_whole_with_the_cause(post, context, body, cause):
    answer = post("/api/v2/alerts", body)
    assert (answer.status_code, context.episodes.changed_since(0)) == (400, [])
    assert cause in answer.json["error"]


def test_a_body_over_four_mebibytes_is_too_large(post):
    assert post("/webhook", b" " * (4 * 2**20 + 1)).status_code == 413


def test_overload_is_a_503_which_senders_retry(post, context, monkeypatch):
    monkeypatch.setattr(routes, "MAX_WAIT_SECONDS", 0.01)
    storing, done = threading.Event(), threading.Event()
    context.episodes.subscribe(lambda: storing.set() or done.wait())
    first = threading.Thread(target=post, args=("/api/v2/alerts", [GOOD]))
    first.start()
    storing.wait()
    status = post("/api/v2/alerts", [GOOD]).status_code
    done.set()
    first.join()
    assert status == 503


times = st.datetimes().map(lambda t: f"{t.isoformat()}+14:00") | st.sampled_from([NEVER, None])
names = st.sampled_from(["alertname", "severity", "source", "session", "host", "seconds_left"])
pairs = st.dictionaries(names | st.text(), st.text() | st.floats().map(str), max_size=4)
fields = {"annotations": pairs, "startsAt": times, "endsAt": times, "generatorURL": st.text()}


@given(st.lists(st.fixed_dictionaries({"labels": pairs}, optional=fields), max_size=3))
def test_any_alert_is_refused_or_else_stored_and_worded_as_plain_text(posted):
    episodes = Episodes(open_state(None), FakeClock())
    try:
        episodes.receive(parse_webhook(json.dumps({"alerts": posted}).encode()).to_alerts(NOON))
        episodes.receive(parse_api_v2(json.dumps(posted).encode(), NOON))
    except BadInputError:
        pass
    for episode in episodes.changed_since(0):
        message = describe(episode, episode.severity, "here")
        assert (message.title + message.body.replace("\n", "") + message.page).isprintable()
        assert episode.alert.to_api_v2()["startsAt"] > "1970"
