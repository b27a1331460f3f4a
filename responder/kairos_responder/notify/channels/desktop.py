"""This machine's notifications. A click opens the page, where the system allows it."""

import html
import os
import select
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from kairos_core.alerts import Severity
from kairos_core.settings.channels import Channel
from kairos_core.subprocesses import CannotStartError, run_command
from kairos_core.text import printable
from kairos_core.units import HOUR
from kairos_responder.notify.channels.applescript import run_applescript
from kairos_responder.notify.channels.transport import (
    BrokenChannelError,
    SendError,
    Transport,
    run_sender,
)
from kairos_responder.notify.messages import Message

# A notification that can be clicked keeps a process waiting. Past these, it only shows.
MAX_CLICKABLE = 8
CLICKABLE_SECONDS = HOUR

_ASK_SERVER = (
    "dbus-send",
    "--session",
    "--print-reply",
    "--dest=org.freedesktop.Notifications",
    "/org/freedesktop/Notifications",
    "org.freedesktop.Notifications.GetServerInformation",
)


def desktop(channel: Channel) -> Transport:
    return MacDesktop(channel) if sys.platform == "darwin" else LinuxDesktop(channel)


class _Desktop(Transport):
    max_bytes = 1000
    local = True


class MacDesktop(_Desktop):
    """With terminal-notifier installed a click opens the page; macOS's own way cannot."""

    def send(self, message: Message, timeout: float) -> None:
        if not shutil.which("terminal-notifier"):
            sound = "" if message.silent else ' sound name "Glass"'
            script = f"display notification (item 2 of argv) with title (item 1 of argv){sound}"
            run_applescript([script], (message.title, message.body), timeout)
            return
        # It drops one leading backslash; without it, `-` or `[` would not be read as text.
        command = ["terminal-notifier", "-title", f"\\{message.title}"]
        command += ["-message", f"\\{message.body or message.title}"]
        command += ["-open", message.link] * bool(message.link)
        run_sender(command + ["-sound", "default"] * (not message.silent), timeout)


class LinuxDesktop(_Desktop):
    _clickable = threading.BoundedSemaphore(MAX_CLICKABLE)

    def send(self, message: Message, timeout: float) -> None:
        loud = "critical" if message.severity is Severity.CRITICAL else "normal"
        options = ["--app-name=Kairos", f"--urgency={'low' if message.silent else loud}"]
        options += ["--hint=boolean:suppress-sound:true"] * message.silent
        # The server reads markup in the body, and notify-send reads backslash escapes there.
        text = ["--", message.title, html.escape(message.body, False).replace("\\", "\\\\")]
        try:
            if message.link and _takes_clicks(timeout) and self._clickable.acquire(False):
                self._show_clickable([*options, *text], message.link, timeout)
            else:
                run_sender(["notify-send", *options, *text], timeout)
        except SendError:
            # It may know a plainer cause.
            self.probe()
            raise

    def probe(self) -> None:
        if not shutil.which("notify-send"):
            raise BrokenChannelError("notify-send is not installed (libnotify-bin or libnotify)")
        if not _has_session():
            raise BrokenChannelError("there is no desktop session here")
        if shutil.which("dbus-send") and not run_command(_ASK_SERVER, timeout=5).ok:
            raise SendError("no notification server answers in this session")

    def _show_clickable(self, arguments: list[str], link: str, timeout: float) -> None:
        # It prints the id once the notification shows, and stdbuf lets that through at once.
        command = ["stdbuf", "-oL", "notify-send", "--print-id", "--action=default=Open"]
        try:
            process = subprocess.Popen(
                [*command, *arguments],
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            self._clickable.release()
            raise SendError(f"cannot run notify-send: {error.strerror}") from None
        assert process.stdout
        answered = select.select([process.stdout], [], [], timeout)[0]
        if answered and process.stdout.readline().strip().lstrip(b"0").isdigit():
            threading.Thread(target=self._await_click, args=(process, link), daemon=True).start()
            return
        errors = self._finish(process, 1 if answered else 0)[1].decode(errors="replace")
        raise SendError(f"the desktop did not show it: {printable(errors) or 'no answer'}")

    def _await_click(self, process: subprocess.Popen[bytes], link: str) -> None:
        if b"default" in self._finish(process, CLICKABLE_SECONDS)[0]:
            with suppress(CannotStartError):
                # In the background, as xdg-open may last as long as the browser that it starts.
                opener = ["/bin/sh", "-c", 'xdg-open "$0" >/dev/null 2>&1 &', link]
                run_command(opener, timeout=10, leave_background=True)

    def _finish(self, process: subprocess.Popen[bytes], patience: float) -> tuple[bytes, bytes]:
        try:
            return process.communicate(timeout=patience)
        except subprocess.TimeoutExpired:
            process.kill()
            return process.communicate()
        finally:
            self._clickable.release()


def _has_session() -> bool:
    bus = Path(os.environ.get("XDG_RUNTIME_DIR", "/nonexistent"), "bus")
    return any(map(os.environ.get, ("DBUS_SESSION_BUS_ADDRESS", "DISPLAY"))) or os.path.exists(bus)


def _takes_clicks(timeout: float) -> bool:
    if not (_has_session() and shutil.which("xdg-open") and shutil.which("stdbuf")):
        return False
    # Actions came with libnotify 0.7.10.
    return "--action" in run_sender(["notify-send", "--help"], timeout)
