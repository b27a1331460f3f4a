"""One message through Apprise, as a script: in the daemon it would hold 20 MiB for ever.

Reads a JSON request on standard input and prints a JSON answer. With no body, only checks the URL.
"""

import io
import json
import logging
import re
import sys
from typing import Any

import apprise

# Discord reads Markdown even in plain content, which Apprise does not escape.
_DISCORD_MARKUP = re.compile(r"[\\*_~`|<\[]|^[#>]|^-(?=#)", re.MULTILINE)


def deliver(request: dict[str, str]) -> dict[str, str]:
    service: Any = apprise.Apprise.instantiate(request["url"])
    if service is None:
        return {"outcome": "unusable"}
    if "body" not in request:
        return {"outcome": "usable"}
    title, body, link = request["title"], request["body"], request["link"]
    if service.service_name == "Discord" and "format=markdown" not in request["url"].lower():
        title, body = (_DISCORD_MARKUP.sub(r"\\\g<0>", text) for text in (title, body))
    # Many services put the title into the body, and a text message holds only 160 characters.
    room = max(1, service.body_maxlen - len(title) - len(link) - 4)
    body = body if len(body) <= room else body[: room - 1] + "…"
    # The result is a plain failure when one recipient of several is missed, but each that is
    # reached is announced here. What is marked per message is only an image.
    reached: list[bool] = []
    mark = service.mark_delivered

    def note(key: object, per_message: bool = False) -> None:
        reached.append(not per_message)
        mark(key, per_message)

    service.mark_delivered = note
    sent = apprise.Apprise(service).notify(
        f"{body}\n{link}".strip(), title, request["type"], body_format="text"
    )
    failure = "partly" if len(service) > 1 and any(reached) else "failed"
    return {"outcome": "sent" if sent else failure}


if __name__ == "__main__":
    warnings = io.StringIO()
    logging.basicConfig(stream=warnings, format="%(message)s")
    answer = deliver(json.load(sys.stdin))
    json.dump(answer | {"cause": warnings.getvalue().partition("\n")[0][:1000]}, sys.stdout)
