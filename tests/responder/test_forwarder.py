from pathlib import Path

from kairos_responder.forwarder import Forwarder
from tests.support.receiver import Receiver
from tests.support.responder import an_alert, make_context
from tests.support.settings import settings_from


def test_the_fleets_token_is_sent_and_never_a_password_from_netrc(home, clock):
    (Path.home() / ".netrc").write_text("default login me password private\n")
    with Receiver() as centre:
        settings = settings_from(
            f"{{host: one, fleet: {{forward_to: '{centre.url}', token: t0k}}}}"
        )
        context = make_context(home, clock, lambda: settings)
        context.episodes.receive(
            [an_alert("Trouble", "high", clock.now(), None, source="kairos", host="one")]
        )
        Forwarder(context, dict).tick()
    assert [request.headers["Authorization"] for request in centre.requests] == ["Bearer t0k"]
