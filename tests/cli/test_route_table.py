"""Walks every route that `kairos up` serves, so that a new one cannot miss a guard."""

import re
from contextlib import contextmanager

import pytest

from kairos_cli.daemon.launch import Launch
from kairos_cli.daemon.wiring import Wiring
from kairos_core.addresses import Address
from kairos_core.files import write_whole
from kairos_core.running import PARTS, Running
from kairos_core.settings.store import SettingsStore
from kairos_core.tokens import Tokens
from kairos_core.web.app import create_app
from kairos_core.web.monitoring import monitoring_routes
from kairos_core.web.sign_in import KEY_HEADER

TOKENS = Tokens("admin-token", "ingest-token")
ADMIN = {"Authorization": "Bearer admin-token"}
INGEST = {"Authorization": "Bearer ingest-token"}
# Written out, and not read from the routes' own marks, which are what is under test.
OPEN_ON_LOOPBACK = ("/healthz", "/metrics", "/static/")
FOR_SENDERS = ("/webhook", "/api/v2/alerts", "/ping/")


@contextmanager
def wired(home, listen):
    write_whole(home.settings_file, f"sessions: {{only_under: {home.state}}}")
    address = Address.parse(listen)
    launch = Launch(home, PARTS, False, Running(address, 1), TOKENS, -1, None)
    wiring = Wiring(launch, SettingsStore(home))
    routes = [monitoring_routes(wiring.features), *wiring.routes]
    yield create_app(address, TOKENS, routes, lambda: ["kairos.example.org"])
    for feature in reversed(wiring.features):
        feature.close()


@pytest.fixture
def app(home):
    with wired(home, "127.0.0.1:24767") as built:
        yield built


def walk(app, client=None, only=lambda method, path: True, **request):
    """The status of every route, by method and path."""
    client = client or app.test_client()
    statuses = {}
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<[^>]*>", "1", rule.rule)
        for method in (m for m in rule.methods if only(m, path)):
            statuses[method, path] = client.open(path, method=method, **request).status_code
    assert statuses
    return statuses


def let_in(statuses, refusals=(401, 403)):
    return {path for (_, path), status in statuses.items() if status not in refusals}


def under(statuses, prefixes):
    return {path for _, path in statuses if path.startswith(prefixes)}


def changes(method, path):
    return method not in ("GET", "HEAD")


def sign_in(app):
    client = app.test_client()
    page = client.get(client.post("/api/v1/sign-in-links", headers=ADMIN).json["path"]).text
    return client, re.search(r'name="kairos-key" content="([^"]+)"', page)[1]


@pytest.mark.parametrize("given", ["", "Bearer", "Bearer wrong", "Basic admin-token", "Bearer é"])
def test_without_a_token_only_health_metrics_and_styles_answer(app, given):
    statuses = walk(app, headers={"Authorization": given})
    assert len(statuses) > 60
    assert let_in(statuses, [401]) == under(statuses, OPEN_ON_LOOPBACK)


def test_beyond_loopback_only_health_answers_without_a_token(home):
    with wired(home, "0.0.0.0:24767") as app:
        assert let_in(walk(app), [401]) == {"/healthz"}
        sender = INGEST | {"Host": "kairos:24767"}
        assert app.test_client().post("/api/v2/alerts", json=[], headers=sender).status_code == 200


def test_through_a_proxy_the_metrics_need_a_token_too(app):
    assert let_in(walk(app, headers={"Host": "kairos.example.org"}), [401]) == {"/healthz"}


def test_the_ingest_token_only_posts_alerts_and_pings_and_reads_metrics(app):
    statuses = walk(app, headers=INGEST)
    assert let_in(statuses) == under(statuses, OPEN_ON_LOOPBACK + FOR_SENDERS)


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example", "127.0.0.1.example:80"])
def test_a_foreign_host_is_refused_everywhere_even_with_the_token(app, host):
    assert set(walk(app, headers=ADMIN | {"Host": host}).values()) == {403}


@pytest.mark.parametrize(
    "host", ["localhost:9", "127.0.0.1", "[::1]:24767", "host.docker.internal"]
)
def test_this_machines_own_names_are_taken(app, host):
    assert app.test_client().get("/metrics", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "marks",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"},
    ],
    ids=str,
)
def test_a_request_from_another_site_is_refused_everywhere(app, marks):
    browser, key = sign_in(app)
    statuses = walk(app, browser, headers=marks | {KEY_HEADER: key}, data={"all": "true"})
    assert set(statuses.values()) == {403}


def test_a_form_with_the_cookie_alone_changes_nothing(app):
    browser, _ = sign_in(app)
    for headers in ({}, {KEY_HEADER: sign_in(app)[1]}):
        assert let_in(walk(app, browser, changes, data={"all": "true"}, headers=headers)) == set()


def test_a_signed_in_browser_does_all_but_post_alerts_and_pings(app):
    browser, key = sign_in(app)
    statuses = walk(app, browser, headers={KEY_HEADER: key, "Origin": "http://localhost"})
    refused = {path for _, path in statuses} - let_in(statuses)
    assert refused == under(statuses, FOR_SENDERS)


def test_a_link_in_a_message_opens_a_page(app):
    followed = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert sign_in(app)[0].get("/hardware", headers=followed).status_code == 200


def test_every_answer_has_the_policy_and_every_error_one_shape(app):
    client = app.test_client()
    for rule in app.url_map.iter_rules():
        for method in ("GET", "PUT", "POST"):
            answer = client.open(re.sub(r"<[^>]*>", "1", rule.rule), method=method, headers=ADMIN)
            assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
            assert "Access-Control-Allow-Origin" not in answer.headers
            assert answer.status_code != 500, (method, rule)
            if answer.status_code >= 400:
                assert list(answer.json) == ["error"], (method, rule)


def test_every_json_route_is_in_the_openapi_document_with_its_answer(app):
    paths = app.test_client().get("/openapi.json", headers=ADMIN).json["paths"]
    for rule in (r for r in app.url_map.iter_rules() if r.rule.startswith(("/api/", "/webhook"))):
        item = paths[re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)]
        for method in rule.methods - {"HEAD"}:
            responses = item[method.lower()]["responses"]
            assert "204" in responses or any(
                "content" in responses.get(s, {}) for s in ("200", "201")
            )
