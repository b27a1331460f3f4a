"""The real rules, asks, API and pages on a fake clock, over a machine that a test moves by hand."""

import math
import random
import threading

import yaml
from werkzeug.serving import WSGIRequestHandler, make_server

from kairos_core.addresses import Address
from kairos_core.agents.messenger import Stage as Progress
from kairos_core.evidence import Command, Evidence, File
from kairos_core.files import write_whole
from kairos_core.settings.store import SettingsStore
from kairos_core.tokens import Tokens
from kairos_core.units import GB, MB, MINUTE
from kairos_core.web.app import create_app
from kairos_responder.api.history import history_routes
from kairos_responder.api.roster import Roster
from kairos_responder.api.sessions import session_routes
from kairos_responder.api.settings import settings_routes
from kairos_responder.api.sign_in import sign_in_routes
from kairos_responder.asks.desk import AskDesk
from kairos_responder.asks.routes import ask_routes
from kairos_responder.notify.routes import alert_routes, notify_routes
from kairos_responder.notify.service import Notifier
from kairos_responder.pages.routes import page_routes
from kairos_responder.pages.sources import Sources
from kairos_responder.workflows.routes import run_routes
from kairos_responder.workflows.service import Workflows
from kairos_rules.service import Rules
from tests.support.asks import ScriptedTool
from tests.support.responder import a_session, make_context
from tests.support.rules import Rig

REPLY = "removed target/debug and stopped the cargo watch loop."


class Stage(Rig):
    """A session's id is its name. `client` calls the app with the token."""

    def __init__(self, home, clock, **settings):
        known = {"host": "laptop", "quiet_hours": {"timezone": "UTC"}}
        write_whole(home.settings_file, yaml.safe_dump(known | settings))
        self.store = SettingsStore(home)
        self.context = make_context(home, clock, self.store, self)
        self.tool = ScriptedTool()
        self.tools, self.left, self.watched = {}, [], []
        self._began = clock.now()
        self._chance = random.Random(7).random
        super().__init__(home, clock)
        self.desk = AskDesk(self.context, self, self.rules)
        self.notifier = Notifier(self.context)
        self.workflows = Workflows(self.context, self.notifier)
        self.tokens = Tokens.ensure(home)
        roster = Roster(self.context, self.desk, self.rules)
        routes = [
            session_routes(roster),
            history_routes(roster, self.rules),
            settings_routes(self.store, self.notifier, clock),
            sign_in_routes(clock),
            ask_routes(self.desk),
            alert_routes(self.context),
            notify_routes(self.notifier),
            run_routes(self.workflows),
            page_routes(Sources(self.context, self.store, roster, self.desk, self.rules, self)),
        ]
        self.app = create_app(Address("127.0.0.1", 0), self.tokens, routes)
        self.client = self.app.test_client()
        self.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {self.tokens.admin}"
        self._server = None

    def start(self):
        self.rules = Rules(self.home, self.store, self.clock, self, self, self)
        self.rules.tick()

    def page(self, path):
        answer = self.client.get(path)
        assert answer.status_code == 200, answer.text
        return answer.text

    def serve(self):
        """Returns a link that signs a browser in."""
        self._server = make_server("127.0.0.1", 0, self.app, True, request_handler=_Quiet)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.port}"
        return self.url + self.client.post("/api/v1/sign-in-links").json["path"]

    def close(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def work(self, minutes, fill=0, **heavy):
        """Each session's use wanders about its own level; `heavy` sets some figures by name."""
        for _ in range(minutes):
            for place, name in enumerate(self.use):
                wave = 1.1 + math.sin(self.clock.now() / (400 + 90 * (place % 7)) + place)
                busy = wave * (0.5 + self._chance()) / (1 + place % 4)
                levels = {
                    "cpu_cores": 0.25 * busy,
                    "memory_bytes": (0.3 + 0.03 * busy + 0.2 * (place % 3)) * GB,
                    "disk_write_rate": 0.35 * MB * busy,
                    "network_rate": 0.04 * MB * busy,
                }
                more = heavy.get(name, {})
                self.session(
                    name, **levels | {k: v * (0.85 + 0.3 * self._chance()) for k, v in more.items()}
                )
            self.run(MINUTE, every=MINUTE, fill=fill)
            self.desk.tick()
            self.notifier.tick()

    def incident(self, name="api"):
        """The session writes far more than usual, is asked, and answers."""
        build = Command("cargo", name, (48113,), False, 1.9, 1.2 * GB, 11.6 * MB, 0)
        self.command_list = (build, Command("claude", name, (47020,), True, 0.04, 0.3 * GB, 9e3))
        grown = File(f"/src/{name}/target/debug/build.log", 5.1 * GB, 9.8 * MB, holder="cargo")
        self.found = Evidence(commands=(build,), files=(grown,))
        writing = {name: {"disk_write_rate": 12 * MB}}
        self.work(9, fill=12 * MB, **writing)
        [ask] = self.desk.reports(name)
        self.tool.stage, self.tool.reply = Progress.ANSWERED, f"Kairos {ask.code}: {REPLY}"
        self.work(2, fill=12 * MB, **writing)

    def sessions(self):
        return [
            a_session(s.name, id=s.session, tool=s.tool, started_at=self._began)
            for s in self.snapshot().sessions
        ]

    def commands(self, session):
        return [command for command in self.command_list if command.session == session]

    def leftovers(self, patience=1, max_age=60):
        return self.left

    def for_session(self, session):
        return self.tool

    def readings(self):
        return self.watched

    def receive(self, alerts):
        self.context.episodes.receive(alerts)

    def _sample(self, seconds):
        for name, use in self.use.items():
            use["tool"] = self.tools.get(name, "claude-code")
            totals = self._totals.setdefault(name, {"network_received_bytes": 0})
            totals["network_sent_bytes"] = (
                totals.get("network_sent_bytes", 0) + use["network_rate"] * seconds
            )
        super()._sample(seconds)


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass
