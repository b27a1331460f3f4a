import errno
import socket
import ssl
import subprocess
import time

import pytest

from tests.support.mock_github import Server
from tests.support.tools import free_port, program
from tests.support.watching import types


@pytest.fixture
def service():
    with Server(lambda request: server.answer) as server:
        server.answer = (200, {}, b"all is well")
        yield server


def test_a_service_is_down_only_after_three_quick_tries(watch, service):
    watching = watch(type="http", url=f"{service.url}/hook/secret?key=secret")
    assert watching.look() == []
    service.answer = (503, {}, b"")
    assert watching.look() == watching.look(30) == []
    [alert] = watching.look(30)
    assert (alert.labels["type"], alert.severity) == ("service_down", "critical")
    assert alert.annotations["error"] == "answered with status 503"
    assert "secret" not in str(watching.reading)
    service.answer = (200, {}, b"")
    assert watching.look() == []


def test_one_bad_status_raises_nothing_however_the_condition_is_put(watch, service):
    service.answer = (500, {}, b"")
    assert watch(type="http", url=service.url, alert_on="status != 200").look() == []


@pytest.mark.parametrize(
    ("fields", "answer", "error"),
    [
        ({"contains": "well"}, (200, {}, b"sorry"), "the answer lacks 'well'"),
        ({"contains": "well"}, (200, {}, b"all is well"), None),
        ({"status": 401}, (401, {}, b""), None),
        ({"status": [301]}, (301, {"Location": "/"}, b""), None),
        ({}, (301, {"Location": "/"}, b""), "no usable answer (TooManyRedirects)"),
    ],
)
def test_the_status_and_the_text_can_be_set(watch, service, fields, answer, error):
    service.answer = answer
    alerts = watch(type="http", url=service.url, tries=1, **fields).look()
    assert [alert.annotations["error"] for alert in alerts] == ([error] if error else [])


def test_a_closed_port_and_a_silent_one_are_down(watch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = {"closed": free_port(), "silent": silent.getsockname()[1]}
        common = {"type": "http", "tries": 1, "timeout": "0.1s"}
        watches = [{"id": n, "url": f"http://127.0.0.1:{p}"} | common for n, p in ports.items()]
        errors = [alert.annotations["error"] for alert in watch(*watches).look()]
    assert errors[0] == "Connection refused"
    assert errors[1].startswith("no answer within")


def test_being_offline_oneself_wakes_no_one(watch, service, monkeypatch):
    def unreachable(*_):
        raise OSError(errno.ENETUNREACH, "Network is unreachable")

    monkeypatch.setattr(socket.socket, "connect", unreachable)
    [alert] = watch(type="http", url=service.url, tries=1).look()
    assert (alert.labels["type"], alert.severity) == ("watcher_failed", "medium")


def test_a_certificate_that_is_untrusted_or_about_to_expire_alerts(watch, tmp_path, clock):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 -subj /CN=test"
    names = ["-addext", "keyUsage=digitalSignature,keyCertSign"]
    names += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([program("openssl"), *request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    clock.sleep(time.time() - clock.now())
    with Server(lambda request: (200, {}, b""), tls) as server:
        common = {"type": "http", "url": server.url, "tries": 1}
        watching = watch({"id": "a", "ca_file": certificate} | common, {"id": "b"} | common)
        [untrusted] = watching.look()
        assert untrusted.labels["watch"] == "b"
        assert "signed certificate" in untrusted.annotations["error"]
        assert types(watching.look(25 * 86400)) == ["certificate_expiring", "service_down"]
    assert watching.firing[1].title == "a: its certificate expires in 5 days"


def test_headers_follow_a_redirect_only_within_their_server(watch):
    keys = []

    def answer(request):
        keys.append(request.headers["X-Key"])
        onward = {"/": "/moved", "/moved": f"{other.url}/end"}.get(request.path)
        return (302, {"Location": onward}, b"") if onward else (200, {}, b"")

    with Server(answer) as own, Server(answer) as other:
        assert watch(type="http", url=own.url, headers={"X-Key": "hush"}, tries=1).look() == []
    assert keys == ["hush", "hush", None]
