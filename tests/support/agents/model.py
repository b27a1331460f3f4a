"""A scripted model on loopback. It shows delivery, not how a real model takes an ask."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.agents.protocols import PROTOCOLS, Call


class MockModel:
    """Runs what follows `RUN:` in a prompt, answers an ask, and otherwise says `answer`."""

    def __init__(self):
        self.answer = "Done."
        # Given an ask's code, returns text or a Call.
        self.reply = lambda code: f"Kairos {code} freed the space"
        # Text or a Call, by a word in the prompt that draws it.
        self.cues = {}
        # What was new in each request, and the requests themselves. Side jobs are left out.
        self.heard = []
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def times_heard(self, text):
        return sum(text in news for news in self.heard)

    def respond(self, protocol, request):
        if not request.get("tools"):
            return '{"title": "mock"}'
        news = "\n".join(_strings(protocol.news(request)))
        self.requests.append(request)
        self.heard.append(news)
        if ask := re.search(r"Kairos ask (\w+)", news):
            return self.reply(ask[1])
        if order := re.search(r"(RUN|START|ESCALATE): (.*?) :END", news):
            return protocol.shell(request, order[2], order[1])
        return next((turn for cue, turn in self.cues.items() if cue in news), self.answer)


def order(command, verb="RUN"):
    """The prompt that makes the model run a command.

    START leaves it running after the turn, and ESCALATE asks to leave Codex's sandbox.
    """
    return f"{verb}: {command} :END"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        protocol = next((p for p in PROTOCOLS if re.search(p.path, self.path)), None)
        if protocol is None:
            return self.send_error(404)
        turn = self.server.model.respond(protocol, json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol.call(turn) if isinstance(turn, Call) else protocol.say(turn):
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f"{name}data: {data}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
