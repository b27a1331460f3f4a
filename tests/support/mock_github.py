"""A server on loopback that answers as GitHub's documentation says its REST API does."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class Server:
    """`answer(request)` gives the status, the headers and the body."""

    def __init__(self, answer, tls=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *client_went_away: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class MockGitHub(Server):
    """Has one repository, acme/site."""

    def __init__(self):
        # By commit.
        self.statuses, self.check_runs = {}, {}
        self.pulls = []
        # Set, the repository is private.
        self.token = None
        # Answers that come before any of its own.
        self.scripted = []
        self.extra_headers = {}
        self.requests, self.answered = [], []
        super().__init__(self._log_and_answer)

    def _log_and_answer(self, request):
        self.requests.append(request)
        status, headers, body = self.scripted.pop(0) if self.scripted else self._answer(request)
        self.answered.append(status)
        text = b"" if body is None else json.dumps(body).encode()
        return status, headers | self.extra_headers, text

    def _answer(self, request):
        offered, address = request.headers.get("Authorization"), urlsplit(request.path)
        if offered and offered != f"Bearer {self.token}":
            return 401, {}, {"message": "Bad credentials"}
        if (self.token and not offered) or not address.path.startswith("/repos/acme/site/"):
            return 404, {}, {"message": "Not Found"}
        query = dict(parse_qsl(address.query))
        size, number = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
        *_, commit, kind = address.path.split("/")
        everything = {
            "status": self.statuses.get(commit, []),
            "check-runs": self.check_runs.get(commit, []),
            "pulls": self.pulls,
        }[kind]
        page = everything[(number - 1) * size : number * size]
        body = {
            "status": {"state": "pending", "total_count": len(everything), "statuses": page},
            "check-runs": {"total_count": len(everything), "check_runs": page},
            "pulls": page,
        }[kind]
        headers = {"ETag": f'W/"{hashlib.sha256(json.dumps(body).encode()).hexdigest()}"'}
        if len(everything) > number * size:
            following = f"{self.url}{address.path}?{urlencode(query | {'page': number + 1})}"
            headers["Link"] = f'<{following}>; rel="next"'
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return 304, headers, None
        return 200, headers, body
