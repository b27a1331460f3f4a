"""Telegram, Discord, Slack, ntfy, email and the rest, through Apprise in a child process."""

import json
import re
import sys
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote, unquote

from kairos_core.alerts import Severity
from kairos_core.text import printable
from kairos_responder.notify.channels.transport import (
    BrokenChannelError,
    PartlySentError,
    SendError,
    Transport,
    run_sender,
)
from kairos_responder.notify.messages import Message

# On top of the attempt's own time, for importing Apprise on a machine that is struggling.
START_SECONDS = 20

# Apprise escapes markup, but leaves mentions and some disguised links working.
_ACTIVE = re.compile(r"(?<!\w)@|@(?=everyone|here|channel|all|room)|<(?=[!#])|\](?=\()")
_TYPES = {Severity.CRITICAL: "failure", Severity.HIGH: "warning"}


class AppriseUrl(Transport):
    # With the title and a link, within Discord's 2,000 characters: the least of the chat services.
    max_bytes = 1600
    _usable: ClassVar[set[str]] = set()

    def send(self, message: Message, timeout: float) -> None:
        self._ask_child(
            timeout,
            url=self._with_defaults(message),
            title=defuse(message.title),
            body=defuse(message.body or message.title),
            link=message.link,
            type="info" if message.silent else _TYPES.get(message.severity, "info"),
        )

    def probe(self) -> None:
        if self._url not in self._usable:
            self._ask_child(0, url=self._url)
            self._usable.add(self._url)

    @property
    def _url(self) -> str:
        assert self._channel.url
        return self._channel.url.get_secret_value()

    def _with_defaults(self, message: Message) -> str:
        """Urgency and the link, for the services that take them and unless the URL sets them."""
        loud = "max" if message.severity is Severity.CRITICAL else "default"
        ntfy = {"priority": "low" if message.silent else loud, "click": message.link}
        telegram = {"silent": "yes" if message.silent else ""}
        url = self._url
        defaults = {"ntfy": ntfy, "ntfys": ntfy, "tgram": telegram}.get(self._channel.service, {})
        for name, value in defaults.items():
            if value and not re.search(rf"[?&]{name}=", url, re.IGNORECASE):
                url += f"{'&' if '?' in url else '?'}{name}={quote(value, safe='')}"
        return url

    def _ask_child(self, timeout: float, **request: Any) -> None:
        # -P keeps this folder's modules from shadowing others. The URL goes in on standard input,
        # since every user can read a process's arguments.
        command = [sys.executable, "-P", str(Path(__file__).with_name("apprise_child.py"))]
        try:
            output = run_sender(command, timeout + START_SECONDS, json.dumps(request).encode())
        except SendError as error:
            raise SendError(self._without_secrets(str(error))) from None
        answer = json.loads(output)
        if answer["outcome"] == "unusable":
            raise BrokenChannelError(
                f"Apprise cannot use this {self._channel.service}:// URL;"
                " see https://github.com/caronc/apprise/wiki"
            )
        cause = self._without_secrets(answer.get("cause", "")) or "Apprise could not send it"
        if answer["outcome"] == "partly":
            raise PartlySentError(f"only some of its recipients were reached: {cause}")
        if answer["outcome"] == "failed":
            raise SendError(cause)

    def _without_secrets(self, text: str) -> str:
        """Any part of the URL past its scheme may be the secret."""
        rest = self._url.partition("://")[2]
        parts = {part for form in (rest, unquote(rest)) for part in re.split(r"[/:@?&=,#]", form)}
        for part in sorted((part for part in parts if len(part) > 2), key=len, reverse=True):
            text = re.sub(re.escape(part), "***", text, flags=re.IGNORECASE)
        return printable(text)


def defuse(text: str) -> str:
    return _ACTIVE.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
