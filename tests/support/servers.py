"""The real Prometheus, Alertmanager, ntfy and Mailpit, on loopback. They end with the test."""

import json
import subprocess
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.tools import free_port, program
from tests.support.waiting import wait_for


@dataclass(frozen=True)
class Server:
    address: str
    process: subprocess.Popen

    @property
    def url(self):
        return f"http://{self.address}"

    def fetch(self, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request, timeout=30) as response:
            return response.read()

    def json(self, path):
        return json.loads(self.fetch(path))


def start_prometheus(kairos, config, *flags):
    """`config` is a file, or its content as a dict."""
    address, folder = _place(kairos, "prometheus")
    command = [
        program("prometheus"),
        f"--config.file={_file(folder, config)}",
        f"--storage.tsdb.path={folder}",
        f"--web.listen-address={address}",
    ]
    return _start(kairos, [*command, *flags], address, "/-/ready")


def start_alertmanager(kairos, config, port=None):
    """`config` is a file, or its content as a dict."""
    address, folder = _place(kairos, "alertmanager", port)
    command = [
        program("prometheus-alertmanager"),
        f"--config.file={_file(folder, config)}",
        f"--storage.path={folder}",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    ]
    return _start(kairos, command, address, "/-/ready")


def alertmanager_config(url, token, **route):
    """Passes every alert to a webhook at once."""
    webhook = {"url": url, "http_config": {"authorization": {"credentials": token}}}
    return {
        "route": {"receiver": "hook", "group_wait": "0s", "group_interval": "1s"} | route,
        "receivers": [{"name": "hook", "webhook_configs": [webhook]}],
    }


def start_ntfy(kairos):
    address, folder = _place(kairos, "ntfy")
    config = _file(folder, {"listen-http": address})
    return _start(kairos, [program("ntfy"), "serve", "--config", config], address, "/v1/health")


def ntfy_messages(ntfy, topic):
    return [json.loads(line) for line in ntfy.fetch(f"/{topic}/json?poll=1").splitlines()]


def start_mailpit(kairos):
    """Returns the server and its SMTP address."""
    address, folder = _place(kairos, "mailpit")
    smtp = f"127.0.0.1:{free_port()}"
    command = [program("mailpit"), "--listen", address, "--smtp", smtp, "--smtp-disable-rdns"]
    command += ["--database", folder / "mail.db", "--disable-version-check"]
    return _start(kairos, command, address, "/readyz"), smtp


def mail(mailpit):
    listed = mailpit.json("/api/v1/messages")["messages"]
    return [mailpit.json(f"/api/v1/message/{message['ID']}") for message in reversed(listed)]


def _place(kairos, name, port=None):
    port = port or free_port()
    folder = kairos.root / f"{name}-{port}"
    folder.mkdir()
    return f"127.0.0.1:{port}", folder


def _file(folder, config):
    if isinstance(config, Path):
        return config
    path = folder / "config.yml"
    path.write_text(yaml.safe_dump(config))
    return path


def _start(kairos, command, address, ready_path):
    output = kairos.root / f"{Path(command[0]).name}.out"
    with output.open("a") as log:
        server = Server(address, kairos.spawn(command, stdout=log, stderr=subprocess.STDOUT))

    def ready():
        assert server.process.poll() is None, output.read_text()
        with suppress(OSError):
            return server.fetch(ready_path) is not None

    wait_for(ready, f"{command[0]} to be ready")
    return server
