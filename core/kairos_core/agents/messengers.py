"""The messenger of each tool, with the guarantees that hold for all of them."""

import logging
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Protocol

from kairos_core.agents.messenger import Messenger, NotNowError, Progress, Reach, Stage, Trail
from kairos_core.home import Home
from kairos_core.sessions import Session
from kairos_core.text import printable
from kairos_core.units import DAY

log = logging.getLogger(__name__)

# By tool, or by tool and mode: the module and the class, imported when first needed.
ROUTES = {
    "claude-code": "claude_code.messenger:ClaudeCodeMessenger",
    "codex": "codex.messenger:CodexMessenger",
    "gemini": "gemini.messenger:GeminiMessenger",
    "opencode": "opencode.messenger:OpenCode2Messenger",
    "opencode 1": "opencode.plugin_messenger:OpenCode1Messenger",
}


class Route(Messenger, Protocol):
    """One tool's messenger, made from the `Home`. It may raise; `Guarded` answers for it."""

    def close(self) -> None:
        """Release any socket that it keeps."""


class Messengers:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._loaded: dict[str, Guarded] = {}

    def for_session(self, session: Session) -> Messenger | None:
        name = ROUTES.get(f"{session.tool} {session.mode}") or ROUTES.get(session.tool)
        if name is None or session.shared:
            return None
        if name not in self._loaded:
            module, kind = name.split(":")
            route = getattr(import_module(f"kairos_core.agents.{module}"), kind)(self._home)
            self._loaded[name] = Guarded(route, self._home)
        return self._loaded[name]

    def close(self) -> None:
        while self._loaded:
            self._loaded.popitem()[1].close()


class Guarded:
    """Sends at most once across a crash, and turns any surprise from a tool into a reason.

    A stamp is left on disk just before a message goes. A tool's own records cannot stand in for
    it: they come late, and some messages, such as a refused one, leave none.
    """

    def __init__(self, route: Route, home: Home) -> None:
        self._route = route
        self._home = home

    def reach(self, session: Session) -> Reach:
        try:
            return self._route.reach(session)
        except Exception as error:
            return Reach(False, _surprise(error), "check that Kairos and the tool are up to date")

    def prepare(self, session: Session, code: str) -> Trail:
        try:
            return {**self._route.prepare(session, code), "id": str(uuid.uuid4())}
        except NotNowError:
            raise
        except Exception as error:
            raise NotNowError(_surprise(error)) from None

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        if session.ended_at is not None:
            raise NotNowError("the session has ended")
        if not (reach := self.reach(session)).reachable:
            raise NotNowError(reach.finding)
        stamp = self._stamp(trail)
        # A full disk is when asks matter most, so one goes even without its stamp.
        with suppress(OSError):
            self._prune_stamps()
            stamp.touch()
        try:
            return {"sent_at": time.time(), **self._route.send(session, code, text, trail)}
        except NotNowError:
            stamp.unlink(missing_ok=True)
            raise
        except Exception as error:
            # It may have gone, so it counts as sent, and `follow` tells what came of it.
            log.warning("sending ask %s: %s", code, _surprise(error))
            return {"sent_at": time.time(), **trail}

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        try:
            if "sent_at" not in trail:
                with suppress(FileNotFoundError):
                    trail = {**trail, "sent_at": self._stamp(trail).stat().st_mtime}
            progress = self._route.follow(session, code, trail)
        except Exception as error:
            return Progress(Stage.CANNOT_TELL, trail, _surprise(error))
        return replace(progress, reason=printable(progress.reason, 400))

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        try:
            self._route.withdraw(session, code, trail)
        except Exception as error:
            log.warning("ask %s could not be withdrawn: %s", code, _surprise(error))

    def close(self) -> None:
        self._route.close()

    def _stamp(self, trail: Trail) -> Path:
        return self._home.state / "sent" / str(trail["id"])

    def _prune_stamps(self) -> None:
        for stamp in self._home.folder("sent").iterdir():
            if time.time() - stamp.stat().st_mtime > 30 * DAY:
                stamp.unlink()


def _surprise(error: Exception) -> str:
    if isinstance(error, NotNowError):
        return str(error)
    return printable(f"its tool's records cannot be read ({type(error).__name__}: {error})")
