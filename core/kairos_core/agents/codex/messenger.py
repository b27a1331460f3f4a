"""Asking Codex: through its daemon, else its queue, else its hooks."""

import json
import logging
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from kairos_core.agents.codex.app_server import (
    AppServer,
    RejectedError,
    daemon_socket,
    own_server,
    shared_server,
)
from kairos_core.agents.codex.records import TURN_ENDS, take
from kairos_core.agents.connecting.tools import why_no_hook
from kairos_core.agents.folders import codex_folder
from kairos_core.agents.mailbox import Mailbox
from kairos_core.agents.messenger import (
    AT_A_PROMPT,
    MID_STEP,
    NO_CONVERSATION,
    NotNowError,
    Progress,
    Reach,
    Stage,
    Trail,
    opening,
    retraction,
    version_note,
    with_expiry,
)
from kairos_core.agents.programs import run_tool
from kairos_core.agents.transcript import LONGEST_RECORD, Reading, dig
from kairos_core.home import Home
from kairos_core.sessions import Session

log = logging.getLogger(__name__)

TESTED = "0.177.4"
WAITS = {"daemon": MID_STEP, "queue": "it is queued, and Codex reads its queue between turns"}


class CodexMessenger:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._mailbox = Mailbox(home)

    def reach(self, session: Session) -> Reach:
        if not session.conversation:
            return NO_CONVERSATION
        if session.mode == "headless":
            # A message queued for `codex exec` is recorded as read, but never reaches the model.
            if self._mailbox.presence(_address(session), session.started_at) is None:
                return why_no_hook(self._home, session)
            route = "hooks"
        else:
            route = "daemon" if _on_daemon(session) else "queue"
        return Reach(True, f"through its {route}{version_note(_version(session), TESTED)}")

    def prepare(self, session: Session, code: str) -> Trail:
        return asdict(Reading.from_end_of(_transcript(session)))

    def send(self, session: Session, code: str, text: str, trail: Trail) -> Trail:
        presence = self._mailbox.presence(_address(session), session.started_at)
        if _on_daemon(session) and _start_turn(session, text):
            route = "daemon"
        elif session.mode == "headless" or (presence and presence.state == "busy"):
            # A hook comes after the present step; the queue, only after the whole turn.
            route, trail = "hooks", self._mailbox.post(_address(session), code, text, trail)
        else:
            route, text = "queue", with_expiry(text)
            run_tool(session, "queue", "--thread", session.conversation, "--message", text)
        reading = Reading.of(trail)
        reading.unread(Stage.WAITING, WAITS.get(route, ""))
        queued = route == "queue" or trail.get("queued", False)
        return {**trail, **asdict(reading), "route": route, "queued": queued}

    def follow(self, session: Session, code: str, trail: Trail) -> Progress:
        reading = Reading.of(trail)
        for record in reading.new_records([code, *TURN_ENDS], lambda: _transcript(session)):
            take(reading, record, code, trail.get("route", ""))
        return reading.progress(self._mailbox.track(_address(session), code, reading, trail))

    def withdraw(self, session: Session, code: str, trail: Trail) -> None:
        self._mailbox.withdraw(_address(session), code)
        joined = session.ended_at is None and trail.get("route") == "daemon"
        if joined and self.follow(session, code, trail).stage is Stage.WAITING:
            _retract(session, code)
        # The queue outlives the session, and would run the ask when the thread is resumed.
        if trail.get("queued", session.mode != "headless"):
            with own_server(session) as server:
                thread = {"threadId": session.conversation}
                for item in server.call("thread/queue/list", **thread)["data"]:
                    if any(str(dig(p, "text")).startswith(opening(code)) for p in item["input"]):
                        server.call("thread/queue/delete", **thread, queuedSubmissionId=item["id"])

    def close(self) -> None:
        pass


def _start_turn(session: Session, text: str) -> bool:
    """Starts a turn or joins the running one. False: the daemon took nothing; use another route."""
    with ExitStack() as stack:
        try:
            server = stack.enter_context(shared_server(session))
            status = _status(server, session)
        except Exception as error:
            log.info("Codex's daemon did not take an ask: %r", error)
            return False
        if dig(status, "type") == "notLoaded":
            raise NotNowError("its conversation has been closed")
        # A message that joins a turn cannot be taken back, and Esc at the prompt would lose it.
        if dig(status, "activeFlags"):
            raise NotNowError(AT_A_PROMPT)
        return _offer(server, session.conversation, text)


def _retract(session: Session, code: str) -> None:
    with shared_server(session) as server:
        if dig(_status(server, session), "type") == "active":
            _offer(server, session.conversation, retraction(code))


def _status(server: AppServer, session: Session) -> object:
    return server.call("thread/read", threadId=session.conversation)["thread"]["status"]


def _offer(server: AppServer, thread: str, text: str) -> bool:
    try:
        # Any further field, such as a sandbox policy, would change the user's later turns too.
        server.call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])
    except RejectedError as error:
        log.info("Codex's daemon did not take an ask: %s", error)
        return False
    return True


def _on_daemon(session: Session) -> bool:
    return session.mode == "daemon" and daemon_socket(session).exists()


def _address(session: Session) -> str:
    return f"codex-{session.conversation}"


def _transcript(session: Session) -> Path | None:
    pattern = f"sessions/*/*/*/rollout-*-{session.conversation}.jsonl"
    return max(codex_folder(session.environment).glob(pattern), default=None)


def _version(session: Session) -> object:
    if (path := _transcript(session)) is None:
        return None
    with path.open("rb") as file:
        try:
            return dig(json.loads(file.readline(LONGEST_RECORD)), "payload", "cli_version")
        except ValueError:
            return "unknown"
