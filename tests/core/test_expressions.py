import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos_core.expressions import ExpressionError, parse_expression

VALUES = {
    "alert": {"type": "cron_failure", "consecutive": "3", "id": "9007199254740993"},
    "log": "curl: Connection refused\n",
    "saved": '{"items": [{"Name": "a"}], "tags": ["ab", 2], "ok": false}',
    "age": 25_200,
    "size": "2.5 GB",
    "answer": "yes\n",
    "notes": "0",
}
KNOWN = ["alert.*", "log", "saved.*", "age", "size", "answer", "notes"]


def holds(text):
    return parse_expression(text, KNOWN).holds(VALUES)


@pytest.mark.parametrize(
    "text",
    [
        'alert.type == "cron_failure" && alert.consecutive > 2',
        "alert.consecutive < 10 && alert.consecutive == 3.0 && alert.consecutive > '2'",
        "alert.id != 9007199254740992",
        "log contains 'Connection refused' && log contains 'refused\\n'",
        "answer == 'yes' && answer && !notes",
        "age > 6h && age>6 H && age < 7h 1m && age == 420 minutes && age > -1",
        "'500M' > 100MB && '500m' == 500 minutes",
        "size > 2gb && size < 2.4 GiB",
        "saved.items.0.Name == 'a' && saved.ok == false && !saved.ok",
        "saved.tags contains 2 && !(saved.tags contains 'a')",
        "!(alert.missing > 0) && !(alert.missing <= 0) && alert.missing != 'x'",
        "!saved.items.7.Name && !alert.type.__class__",
        "true || false && false",
        "! age < 1h",
        "Age > 1h AND NOT notes or false",
        "age > 1h\n  && answer\n",
        "'it\\'s' == \"it's\"",
    ],
)
def test_it_holds(text):
    assert holds(text)
    assert not holds(f"!({text})")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age > 1h && anwser", "at character 13: unknown name 'anwser'; did you mean 'answer'?"),
        ("alrt.type == 'x'", "did you mean 'alert'?"),
        ("age.days > 1", "unknown name 'age.days'"),
        ("age = 3", "at character 5: unexpected '='; compare with =="),
        ("age > ", "at character 6: a name or a value is missing"),
        ("(age > 1", "a closing ) is missing"),
        ("1 < age < 3", "at character 9: unexpected '<'"),
        ("age > 6 hourz", "'6 hourz' is no number, duration or size"),
        ("log contains 'x", "this quote is never closed"),
        ("log contains \u201cx\u201d", "use straight quotes"),
        ("${age} > 1", "without ${...}"),
        ("age > 1,000", "without commas"),
        ("size > 500M", "write 500MB or 500min"),
        ("answer == 'no' || 'maybe'", "at character 19: a value alone tests nothing"),
        ("'age > 1'", "a value alone tests nothing"),
        ("age > 'old'", "at character 7: `>` needs a number"),
        ("log > 3", "needs a number, not 'curl: Connection refused'"),
        ("__import__('os')", "at character 11: unexpected '('"),
        ("!" * 1900 + "age", "nested deeper than the limit of 32"),
        ("age" + " " * 2000, "longer than the limit"),
    ],
)
def test_a_mistake_is_named_with_its_position(text, message):
    with pytest.raises(ExpressionError, match=re.escape(message)):
        holds(text)


_NUMBERS = st.integers(-3, 3)
_SIGNS = st.sampled_from(["==", "!=", "<", "<=", ">", ">="])
_EXPRESSIONS = st.recursive(
    st.builds("{} {} {}".format, _NUMBERS | st.just("n"), _SIGNS, _NUMBERS),
    lambda inner: (
        st.builds("!({})".format, inner)
        | st.builds("({})".format, inner)
        | st.builds("{} {} {}".format, inner, st.sampled_from(["&&", "||"]), inner)
    ),
    max_leaves=8,
)


@given(_EXPRESSIONS, _NUMBERS)
def test_it_agrees_with_python_though_the_value_is_text(text, number):
    python = text.replace("&&", "and").replace("||", "or").replace("!(", "not (")
    assert parse_expression(text, ["n"]).holds({"n": str(number)}) == eval(python, {"n": number})


_PIECES = "age log saved.tags alert.x ( ) ! && || == < contains ' \" \\ 1 1e999 6h . - true é"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*_PIECES.split(), " "]) | st.text(max_size=2)).map("".join))
def test_any_text_gives_a_verdict_or_a_message(text):
    with suppress(ExpressionError):
        assert holds(text) in (True, False)


def test_a_lone_name_does_not_load_the_parser():
    script = (
        "import sys; from kairos_core.expressions import parse_expression;"
        "assert parse_expression('down', ['down']).holds({'down': 1}) and 'lark' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
