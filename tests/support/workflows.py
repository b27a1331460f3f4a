"""The real workflow engine, on a fake clock, with what it tells the human kept in a list."""

import textwrap
import threading
from pathlib import Path

import yaml

from kairos_core.signals import standing
from kairos_responder.notify.service import Notifier
from kairos_responder.workflows.service import Workflows
from tests.support.responder import DescribedMachine, make_context
from tests.support.settings import settings_from
from tests.support.waiting import wait_for


class Told(list):
    def tell(self, notice):
        if notice.key not in [earlier.key for earlier in self]:
            self.append(notice)


def write_workflow(home, text, name="rescue"):
    """`text` is YAML, or the values to write as YAML."""
    home.workflows.mkdir(exist_ok=True)
    path = home.workflows / f"{name}.yaml"
    path.write_text(textwrap.dedent(text) if isinstance(text, str) else yaml.safe_dump(text))
    return path


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def pid_in(path):
    """Waits for a step to write a pid there, with `echo $$ > path`."""
    return int(wait_for(lambda: path.exists() and path.read_text(), f"a pid in {path.name}"))


def wait_until_gone(*pids):
    wait_for(lambda: not any(map(standing, pids)), "the step's processes to end")


class Bench:
    def __init__(self, home, clock, observe=False, real_notifier=False):
        self.home = home
        self.clock = clock
        self.folder = Path.home()
        self.machine = DescribedMachine()
        self.told = Told()
        self.configure("")
        self._observe = observe
        self._real_notifier = real_notifier
        self._start()

    def configure(self, text):
        self.settings = settings_from(textwrap.dedent(text))

    def write(self, text, name="rescue"):
        return write_workflow(self.home, text, name)

    def begin(self, name="rescue", **alert):
        """Starts a run by hand, and does not wait for it."""
        run = self.workflows.control.start(name, alert).id
        self.workflows.tick()
        return run

    def run(self, text, **alert):
        """Runs a workflow until it ends or waits."""
        self.write(text)
        run = self.begin(**alert)
        self.settle()
        return self.show(run)

    def finish(self, run):
        """Moves the clock through every wait."""
        self.settle()
        while wake_at := self.show(run.id).wake_at:
            self.clock.advance(wake_at - self.clock.now())
            self.settle()
        return self.show(run.id)

    def settle(self):
        def nothing_is_due():
            self.workflows.tick()
            self.workflows.join(60)
            return not self.workflows.store.due()

        wait_for(nothing_is_due, "the runs to end or wait")

    def fire(self, *alerts):
        self.context.episodes.receive(alerts)
        self.settle()

    def show(self, run):
        return self.workflows.store.detail(run)

    def runs(self):
        return self.workflows.store.list(limit=10_000)[::-1]

    def lines(self, name="trail"):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def restart(self):
        self.close()
        self._start()

    def close(self):
        self.workflows.close()
        wait_for(lambda: "run" not in [thread.name for thread in threading.enumerate()])
        self.context.database.close()

    def _start(self):
        self.context = make_context(
            self.home, self.clock, lambda: self.settings, self.machine, self._observe
        )
        teller = Notifier(self.context) if self._real_notifier else self.told
        self.workflows = Workflows(self.context, teller)
