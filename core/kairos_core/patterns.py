"""Searching untrusted text with a regular expression of the user's."""

import re
from collections.abc import Callable

from kairos_core.errors import KairosError
from kairos_core.text import printable

MAX_SECONDS = 1
# `regex` writes a repeat out in full, at a quarter of a kilobyte each time.
MAX_REPEATS = 9999
# An escape, or a brace that `regex` would take for a number of typing errors to allow.
_ESCAPE_OR_FUZZY = re.compile(r"(\\[NpP]\{|\\.)|\{(?=\d*[<deis])")


class SlowPatternError(KairosError):
    pass


def searcher(pattern: str) -> Callable[[str], bool]:
    """Raises ValueError for a pattern that cannot be used."""
    # `re` has no time limit, and stops every thread while it backtracks.
    import regex

    if any(int(count) > MAX_REPEATS for count in re.findall(r"(?<!\\)\{(\d+)[,}]", pattern)):
        raise ValueError(f"it asks for more than the limit of {MAX_REPEATS:,} repeats")
    try:
        compiled = regex.compile(_ESCAPE_OR_FUZZY.sub(lambda found: found[1] or r"\{", pattern))
    except (regex.error, RecursionError) as error:
        raise ValueError(f"not a regular expression: {error}") from None

    def search(text: str) -> bool:
        try:
            return compiled.search(text, timeout=MAX_SECONDS) is not None
        except TimeoutError:
            raise SlowPatternError(
                f"the pattern {printable(pattern, 60)} took over a second on one line;"
                " simplify its repeats"
            ) from None

    return search
