"""A webhook receiver on loopback that records what it is sent."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import wait_for


@dataclass(frozen=True)
class Received:
    at: float
    method: str
    path: str
    headers: dict
    body: bytes


class Receiver:
    """`with Receiver() as receiver`, then `channels={"ops": {"webhook": receiver.url}}`."""

    def __init__(self):
        # Only requests that were answered with a 2xx count as received.
        self.requests = []
        self.refused = 0
        self.status = 200
        self.answer_headers = {}
        # Seconds from taking a request to answering it.
        self.delay = 0
        # Cleared, requests hang until it is set again.
        self.answering = threading.Event()
        self.answering.set()
        self._port = 0
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.answering.set()
        self.stop()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}/hook"

    @property
    def messages(self):
        """Each has `title`, `body`, `severity` and `alerts`."""
        return [json.loads(request.body) for request in self.requests if request.body]

    @property
    def alerts(self):
        """The names of the alerts that all messages so far cover, repeats included."""
        return [name for message in self.messages for name in message["alerts"]]

    def wait_for(self, text):
        """The first message with `text` in its title or body, or among its alerts."""

        def found():
            matches = (m for m in self.messages if text in [m["title"], *m["alerts"]])
            within = (m for m in self.messages if text in m["title"] or text in m["body"])
            return next(matches, None) or next(within, None)

        return wait_for(found, f"a message with {text!r}")

    def start(self):
        """After `stop`, listens again on the same port."""
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), _Handler)
        self._server.receiver = self
        self._server.handle_error = lambda *sender_went_away: None
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, length = self.server.receiver, int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return
        receiver.answering.wait()
        status = receiver.status
        if status < 300:
            request = Received(time.time(), self.command, self.path, dict(self.headers), body)
            receiver.requests.append(request)
        else:
            receiver.refused += 1
        time.sleep(receiver.delay)
        self.send_response(status)
        for name, value in {"Content-Length": "0", **receiver.answer_headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_POST()

    def log_message(self, *arguments):
        pass
