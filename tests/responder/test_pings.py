import pytest
from flask import Flask

from kairos_core.errors import KairosError
from kairos_core.jobs import JobReports
from kairos_responder.pings import ping_routes


@pytest.fixture
def client(home, clock):
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 100_000
    app.register_blueprint(ping_routes(home, clock))
    app.register_error_handler(KairosError, lambda error: (str(error), error.http_status))
    return app.test_client()


@pytest.mark.parametrize("method", ["HEAD", "GET", "POST"])
def test_pings_have_the_shape_of_healthchecks(client, home, clock, method):
    def ping(tail):
        answer = client.open(f"/ping/backup{tail}", method=method)
        assert (answer.status_code, answer.headers["Ping-Body-Limit"]) == (200, "10000")
        [job] = JobReports(home).read()
        return job.running_since, job.consecutive_failures

    assert ping("/start?rid=1&create=1") == ping("/log") == (clock.now(), 0)
    assert [ping(tail)[1] for tail in ("/fail/", "/255", "/0", "/1", "", "/1", "/")] == [
        *(1, 2, 0),
        *(1, 0, 1, 0),
    ]


def test_the_end_of_a_body_past_the_usual_limit_says_what_went_wrong(client, home):
    client.post("/ping/backup/2", data=b"copying\n" * 100_000 + b"disk \xff full\n")
    assert JobReports(home).read()[0].error == "exited with status 2: disk \ufffd full"


@pytest.mark.parametrize("path", ["backup/256", "backup/-1", "backup/done", "x" * 101, "%20"])
def test_a_bad_address_is_refused_and_nothing_is_kept(client, home, path):
    assert client.get(f"/ping/{path}").status_code == 400
    assert JobReports(home).read() == []
