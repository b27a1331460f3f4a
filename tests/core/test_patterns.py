import re

import pytest

from kairos_core.patterns import searcher

LINES = ["", "fine", "run ${id}", "failed: {e}", "{d}", "aa", "\N{EM DASH}", "\\{s}"]


@pytest.mark.parametrize(
    "pattern",
    [r"\${id}", r"failed: {e}", r"x{e}", r"{d}", r"a{1<=e}", r"a{2}", r"\N{em dash}", r"\\{s}"],
)
def test_braces_mean_what_they_do_in_any_other_regular_expression(pattern):
    assert list(map(searcher(pattern), LINES)) == [bool(re.search(pattern, s)) for s in LINES]
