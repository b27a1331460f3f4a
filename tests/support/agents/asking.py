"""One ask, driven through a messenger as the ask desk drives it."""

import json

from kairos_core.agents.messengers import Messengers
from tests.support.waiting import wait_for


class Asking:
    def __init__(self, messengers: Messengers, session, code="K7Q2"):
        self.messenger = messengers.for_session(session)
        self.session = session
        self.code = code
        self.text = f"Kairos ask {code}: tidy up.\nReply with a line that opens `Kairos {code}`."
        self.trail = self.messenger.prepare(session, code)

    def send(self, text=None):
        self.trail = self.messenger.send(self.session, self.code, text or self.text, self.trail)
        return self

    def remind(self):
        return self.send(f"Kairos ask {self.code}: a reminder.")

    def follow(self):
        # Through JSON, as it is stored between looks.
        progress = self.messenger.follow(
            self.session, self.code, json.loads(json.dumps(self.trail))
        )
        self.trail = progress.trail
        return progress

    def wait_until(self, stage, reason=""):
        def arrived():
            progress = self.follow()
            return progress if progress.stage == stage and reason in progress.reason else None

        try:
            return wait_for(arrived, f"the ask to be {stage}")
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.follow()}") from None

    def withdraw(self):
        self.messenger.withdraw(self.session, self.code, self.trail)
