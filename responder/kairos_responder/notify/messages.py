"""A message for the human, and how many become one that fits a channel."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kairos_core.alerts import Severity
from kairos_core.text import printable
from kairos_core.units import count_of

MAX_TITLE = 150


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    severity: Severity
    page: str = "/"
    # Good news and glances make no sound, where the channel can be silent.
    silent: bool = False
    # The name of every alert that it covers, however few of them the body has room for.
    alerts: Sequence[str] = ()
    # The first of those alerts in full, for programs.
    details: Sequence[Mapping[str, Any]] = ()
    # The page's full address, if the channel's reader can reach it.
    link: str = ""


def combine(messages: Sequence[Message], limit: int, more: Sequence[str] = ()) -> Message:
    """One message with a body of at most `limit` bytes, the most urgent part first.

    `more` names further alerts that it covers.
    """
    if len(messages) == 1 and not more:
        return replace(messages[0], body=cut(messages[0].body, limit))
    ordered = sorted(messages, key=lambda message: (message.silent, -message.severity.rank))
    body = "\n\n".join(f"{m.title}\n{m.body}".strip() for m in ordered)
    if more or _size(body) > limit:
        body = "\n".join(bullets([message.title for message in ordered], limit, len(more)))
    others = f" (and {len(ordered) - 1 + len(more):,} more)"
    return Message(
        title=printable(ordered[0].title, MAX_TITLE - len(others)) + others,
        body=body,
        severity=ordered[0].severity,
        page=ordered[0].page if len({message.page for message in ordered}) == 1 else "/",
        silent=ordered[0].silent,
        alerts=[name for message in ordered for name in message.alerts] + list(more),
        details=[detail for message in ordered for detail in message.details],
    )


def bullets(items: Sequence[str], limit: int, unlisted: int = 0) -> list[str]:
    """As many lines as fit in `limit` bytes, equal ones merged, and a count of the rest."""
    lines: list[str] = []
    left = len(items) + unlisted
    # Keeps room for the line that counts the rest.
    room = limit - 45
    for item, times in Counter(items).items():
        line = f"- {item}" + (f" ({count_of(times, 'time')})" if times > 1 else "")
        if _size(line) >= room and lines:
            break
        lines.append(cut(line, room))
        room -= _size(line) + 1
        left -= times
    return lines + [f"- and {left:,} more; see `kairos alerts`"] * bool(left)


def cut(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8, which is how ntfy counts."""
    if _size(text) <= limit:
        return text
    return text.encode()[: max(0, limit - 3)].decode(errors="ignore") + "…"


def plain_lines(text: str, limit: int = 4000) -> str:
    """Untrusted text, with its line breaks and no other control characters."""
    return "\n".join(printable(line, limit) for line in text[:limit].splitlines()).strip()


def _size(text: str) -> int:
    return len(text.encode())
