"""Searching untrusted text with a regular expression of the user's."""

from collections.abc import Callable

from kairos_core.errors import KairosError
from kairos_core.text import printable

MAX_SECONDS = 1


class SlowPatternError(KairosError):
    pass


def searcher(pattern: str) -> Callable[[str], bool]:
    # `re` has no time limit, and stops every thread while it backtracks.
    import regex

    compiled = regex.compile(pattern)

    def search(text: str) -> bool:
        try:
            return compiled.search(text, timeout=MAX_SECONDS) is not None
        except TimeoutError:
            raise SlowPatternError(
                f"the pattern {printable(pattern, 60)} took over a second on one line;"
                " simplify its repeats"
            ) from None

    return search
