"""The YAML at the top of a Markdown file, where one stray colon breaks a site's build."""

import re
from collections.abc import Sequence

from kairos_core.documents import parse_document
from kairos_core.errors import BadInputError
from kairos_core.text import printable

MAX_CHARACTERS = 64_000

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)


def front_matter_fault(path: str, name: str, required: Sequence[str]) -> str:
    """What is wrong with it, or nothing."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            head = file.read(MAX_CHARACTERS)
    except FileNotFoundError:
        return ""
    if not (opening := _OPENING.match(head)):
        return f"{name}: it has no front matter." if required else ""
    if not (closing := _CLOSING.search(head, opening.end())):
        return f"{name}: its front matter has no closing ---."
    try:
        # The blank line stands for the opening one, so that line numbers are the file's.
        fields = parse_document("\n" + head[opening.end() : closing.start()], name).data or {}
    except BadInputError as error:
        return f"{printable(str(error))}."
    if not isinstance(fields, dict):
        return f"{name}: its front matter is not keys with values."
    missing = [key for key in required if fields.get(key) in (None, "")]
    return f"{name}: its front matter lacks {', '.join(missing)}." if missing else ""
