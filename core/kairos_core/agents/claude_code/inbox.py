"""Claude Code's inbox socket, and the socket on which it sends receipts back."""

import json
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from kairos_core.agents.messenger import NotNowError
from kairos_core.agents.transcript import dig

TIMEOUT = 2
LONGEST_RECEIPT = 65_536
RECEIPTS_KEPT = 1000


class Inbox:
    def __init__(self) -> None:
        self._listeners: dict[Path, socket.socket] = {}
        self._receipts: dict[str, str] = {}

    def post(self, address: Path, conversation: str, message_id: str, text: str) -> None:
        # No permission mode is claimed and no token sent, so the user's approval settings hold.
        sender = self._listen_beside(address)
        origin = f'from="{sender}" ' if sender else ""
        content = (
            f'<cross-session-message {origin}from-name="Kairos">\n{text}\n</cross-session-message>'
        )
        frame = {
            "type": "user",
            "msg_id": message_id,
            "session_id": conversation,
            "message": {"role": "user", "content": content},
        } | ({"from": sender} if sender else {})
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(TIMEOUT)
                connection.connect(str(address))
                connection.sendall(json.dumps(frame).encode() + b"\n")
        except OSError as error:
            raise NotNowError(f"its inbox does not answer ({error.strerror or error})") from None

    def receipt(self, message_id: str) -> str | None:
        """The latest word on a message: held, delivered, denied, refused, expired or dropped."""
        return self._receipts.get(message_id)

    def close(self) -> None:
        while self._listeners:
            path, listener = self._listeners.popitem()
            _stop(listener)
            path.unlink(missing_ok=True)

    def _listen_beside(self, address: Path) -> str | None:
        """Receipts come only to a socket beside the session's own, named for the sender's pid."""
        path = address.with_name(f"{os.getpid()}.sock")
        if path in self._listeners and not path.exists():
            _stop(self._listeners.pop(path))
        if path not in self._listeners:
            listener = socket.socket(socket.AF_UNIX)
            try:
                path.unlink(missing_ok=True)
                listener.bind(str(path))
                path.chmod(0o600)
                listener.listen(128)
            except OSError:
                listener.close()
                return None
            threading.Thread(
                target=self._serve, args=[listener], name="receipts", daemon=True
            ).start()
            self._listeners[path] = listener
        return f"uds:{path}"

    def _serve(self, listener: socket.socket) -> None:
        """Replies come here too: the transcript has them, but their sender waits to be read."""
        while listener.fileno() >= 0:
            try:
                connection, _ = listener.accept()
            except OSError:
                # Closed, or out of descriptors for the moment.
                time.sleep(0.2)
                continue
            connection.settimeout(TIMEOUT)
            with (
                connection,
                connection.makefile("rb") as lines,
                suppress(OSError, ValueError, RecursionError),
            ):
                self._note(json.loads(lines.readline(LONGEST_RECEIPT)))

    def _note(self, frame: object) -> None:
        if dig(frame, "action") == "peer_message_status":
            refused = dig(frame, "status_detail") == "refused"
            status = "refused" if refused else str(dig(frame, "status"))
            self._receipts[str(dig(frame, "orig_msg_id"))] = status
        if len(self._receipts) > RECEIPTS_KEPT:
            del self._receipts[next(iter(self._receipts))]


def _stop(listener: socket.socket) -> None:
    # On Linux, closing alone does not wake the thread that waits in `accept`.
    with listener, suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)
