import io
import json

import pytest
from flask_openapi3.blueprint import APIBlueprint
from pydantic import BaseModel

from kairos_core.addresses import Address
from kairos_core.tokens import Tokens
from kairos_core.web.app import create_app
from kairos_core.web.bodies import MAX_BODY_BYTES
from kairos_core.web.sign_in import MAX_TICKETS, TICKET_SECONDS, Tickets


class Sum(BaseModel):
    divisor: int


@pytest.fixture
def client():
    routes = APIBlueprint("sums", __name__)

    @routes.post("/divide")
    def divide(body: Sum):
        return {"share": 1 / body.divisor}

    client = create_app(Address("127.0.0.1", 1), Tokens("a", "i"), [routes]).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer a"
    return client


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("GET", "/nothing", "", 404, "/openapi.json lists"),
        ("GET", "/divide", "", 405, "does not take that method"),
        ("POST", "/divide", "{", 400, "must be JSON"),
        ("POST", "/divide", '{"divisor": "x"}', 400, "divisor: "),
        ("POST", "/divide", "[" * 200_000, 400, "nests too deeply"),
        ("POST", "/divide", " " * (MAX_BODY_BYTES + 1), 413, "limit of 4 MiB"),
        ("POST", "/divide", json.dumps(dict.fromkeys(range(1001))), 400, "limit of 1,000 keys"),
        ("POST", "/divide", '{"divisor": 0}', 500, "its log has the cause"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_every_failure_is_one_message(client, method, path, body, status, words):
    answer = client.open(path, method=method, data=body, content_type="application/json")
    assert (answer.status_code, list(answer.json)) == (status, ["error"])
    assert words in answer.json["error"]


def test_a_wrong_method_is_told_the_right_ones(client):
    assert client.get("/divide").headers["Allow"] == "POST"


def test_a_ticket_works_once_and_not_for_long(clock):
    tickets = Tickets(clock)
    used, kept = tickets.issue(), tickets.issue()
    assert [tickets.redeem(each) for each in (used, used, "")] == [True, False, False]
    clock.advance(TICKET_SECONDS)
    assert not tickets.redeem(kept)


def test_only_the_newest_tickets_are_kept(clock):
    tickets = Tickets(clock)
    oldest, *others = (tickets.issue() for _ in range(MAX_TICKETS + 1))
    assert not tickets.redeem(oldest)
    assert all(map(tickets.redeem, others))


@pytest.mark.parametrize(("padding", "status"), [(0, 200), (MAX_BODY_BYTES, 413)])
def test_a_body_sent_in_chunks_is_never_taken_in_part(client, padding, status):
    answer = client.post(
        "/divide",
        input_stream=io.BytesIO(b'{"divisor": 1}' + b" " * padding),
        headers={"Transfer-Encoding": "chunked", "Content-Type": "application/json"},
        environ_overrides={"wsgi.input_terminated": True},
    )
    assert answer.status_code == status
