"""The ask desk on a fake clock, with a session whose every move a test decides."""

from dataclasses import replace

from kairos_core.agents.messenger import NotNowError, Progress, Reach, Stage
from kairos_core.alerts import Alert
from kairos_core.snapshot import MountSample, SessionSample, Snapshot
from kairos_core.units import GB, MB
from kairos_responder.asks.desk import AskDesk
from tests.support.responder import DescribedMachine, a_session, make_context
from tests.support.settings import settings_from


class Crash(BaseException):
    """Stands for kill -9: nothing catches it, and nothing after it runs."""


class ScriptedTool:
    def __init__(self):
        self.messages = []
        self.withdrawn = []
        self.stage = Stage.WAITING
        self.reason = ""
        self.reply = ""
        self.reachable = True
        self.at_a_prompt = False
        self.crash = None

    def for_session(self, session):
        return self if session.tool == "claude-code" else None

    def reach(self, session):
        return Reach(
            self.reachable, "by script" if self.reachable else "its tool takes no messages"
        )

    def prepare(self, session, code):
        return {}

    def send(self, session, code, text, trail):
        if self.at_a_prompt:
            raise NotNowError("it is waiting at a prompt")
        crash, self.crash = self.crash, None
        if crash != "before":
            self.messages.append((code, text))
        if crash:
            raise Crash
        return trail

    def follow(self, session, code, trail):
        if code not in dict(self.messages):
            return Progress(Stage.ABSENT)
        return Progress(self.stage, trail, self.reason, self.reply)

    def withdraw(self, session, code, trail):
        self.withdrawn.append(code)


class NoHistory:
    def standings(self):
        return []


class Office:
    def __init__(self, home, clock):
        self.home = home
        self.clock = clock
        self.tool = ScriptedTool()
        self.session = a_session("api")
        self.machine = DescribedMachine([self.session])
        self.write_rate = 10 * MB
        self.written = 0.0
        self.free = 100 * GB
        self.context = None
        self.configure("")
        self.restart()

    def configure(self, text):
        self.settings = settings_from(f"host: here\nquiet_hours: {{timezone: UTC}}\n{text}")

    def restart(self, observe=False):
        if self.context:
            self.context.database.close()
        self.context = make_context(
            self.home, self.clock, lambda: self.settings, self.machine, observe
        )
        self.desk = AskDesk(self.context, self.tool, NoHistory())

    def fire(self, figures=None, **labels):
        """Reports one of Kairos's own alerts, by default on the session's disk writes."""
        usual = {"value": "1e7", "usual": "1e6", "window": "600", "recovery_threshold": "3e6"}
        known = {"source": "kairos", "host": "here", "alertname": "UnusualUse"}
        known |= {"session": self.session.id, "resource": "disk", "rule": "above_usual"}
        given = {k: v for k, v in (known | {"severity": "medium"} | labels).items() if v}
        same = (e.alert for e in self.context.episodes.firing())
        key = Alert(given, 0).key
        began = next((alert.starts_at for alert in same if alert.key == key), self.clock.now())
        alert = Alert(given, began, usual | (figures or {}))
        self.context.episodes.receive([alert])
        self.wait(0)
        return alert

    def resolve(self, alert):
        self.context.episodes.receive([replace(alert, resolved=True, ends_at=self.clock.now())])
        self.wait(0)

    def wait(self, seconds):
        """Lets time pass as the loop would see it, in steps of half a minute."""
        while True:
            step = min(30, seconds)
            seconds -= step
            self.clock.advance(step)
            self.written += step * self.write_rate
            self._sample()
            self.desk.tick()
            if seconds <= 0:
                return

    def respond(self, stage, reply="", reason=""):
        self.tool.stage, self.tool.reply, self.tool.reason = stage, reply, reason
        self.wait(1)

    @property
    def ask(self):
        return self.desk.reports()[0]

    @property
    def episode(self):
        return self.context.episodes.get(self.ask.alert)

    def _sample(self):
        sessions = tuple(
            SessionSample(
                s.id, s.name, s.tool, s.project,
                disk_write_rate=self.write_rate, disk_written_bytes=self.written, memory_bytes=GB,
            )
            for s in self.machine.listed
        )  # fmt: skip
        mounts = (MountSample("/", "ext4", "system", 500 * GB, self.free),)
        self.machine.latest = Snapshot(self.clock.now(), sessions=sessions, mounts=mounts)
