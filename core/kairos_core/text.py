"""Untrusted names and replies, made safe to show."""

from collections.abc import Iterable
from difflib import get_close_matches

# Each of these could close the quotes, open a tag or start a code span in a prompt.
_INERT = str.maketrans({'"': "'", "`": "'", "<": "(", ">": ")"})


def printable(text: str, limit: int = 200) -> str:
    """One line of at most `limit` characters, free of control, bidirectional and broken ones."""
    head = text[: 4 * limit]
    if not head.isprintable():
        head = "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in head)
    line = " ".join(head.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def quoted(name: str, limit: int = 60) -> str:
    """A name as short quoted data for a prompt. A long path keeps its end, which says most."""
    tail = name if len(name) <= limit else "…" + name[1 - limit :]
    return f'"{printable(tail, limit).translate(_INERT)}"'


def suggestion(word: str, known: Iterable[str]) -> str:
    """The mend for a misspelt name: the nearest valid one, else the first few."""
    names = list(known)
    if nearest := get_close_matches(word.lower(), names, n=1):
        return f"did you mean {nearest[0]!r}?"
    if not names:
        return "there are none"
    return "choose from " + ", ".join(names[:25]) + (", …" if len(names) > 25 else "")
