"""A real sampler in the test's own process, blind to sessions outside the test's projects."""

from kairos_core.clock import Clock
from kairos_core.settings.model import Settings
from kairos_exporter.sampler import Sampler
from tests.support.settings import merged
from tests.support.waiting import wait_for


class Watch:
    def __init__(self, kairos, **settings):
        self.settings = Settings.model_validate(merged(kairos.settings, settings))
        self.sampler = Sampler(kairos.home, lambda: self.settings, Clock())
        self.sampler.sample()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.sampler.close()

    def sessions(self):
        self.sampler.sample()
        return {session.name: session for session in self.sampler.sessions()}

    def session(self, name, ready=lambda session: True):
        def find():
            found = self.sessions().get(name)
            return found and ready(found) and found

        return wait_for(find, f"the session {name}")

    def figures(self, name, ready=lambda figures: True):
        def find():
            return next(
                (s for s in self.sampler.sample().sessions if s.name == name and ready(s)), None
            )

        return wait_for(find, f"the figures of {name}")

    def commands(self, name):
        return {command.name: command for command in self.sampler.commands(self.session(name).id)}
