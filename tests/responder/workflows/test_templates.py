import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos_responder.workflows.templates import parse_template, value_of

PIECES = [
    "${",
    "$${",
    "${v}",
    "${v.0}",
    "${v." + "9" * 5000 + "}",
    "}",
    "$",
    "v",
    ".",
    " ",
    "{{",
    "\n",
]
texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def filled(text, value):
    return parse_template(text, ["v.*"]).fill(lambda name: value_of({"v": value}, name, "?"))


@given(value=texts)
def test_a_value_is_put_in_once_and_never_read_as_a_template(value):
    assert filled("<${v}> $${v} ${ V }", value) == f"<{value}> ${{v}} {value}"


@settings(max_examples=200)
@given(text=texts)
def test_any_text_is_filled_or_refused_with_its_mend(text):
    try:
        template = parse_template(text, ["v.*"])
    except ValueError as error:
        assert "write" in str(error) or "unknown name" in str(error)  # noqa: PT017
    else:
        assert filled(text, '["#"]').count("#") <= len(template.names)


@pytest.mark.parametrize(
    "text",
    [
        "log=a; echo $log $logs",
        "for log in *; do echo $log; done",
        "ls | while read -r log; do echo $log; done",
        "jq -n --arg log ${log} '$log'",
        "jq '.[] as $log | $log.id'",
        'log=$(ls); log="$log $logs"',
        "awk '{print $last}' | docker ps --format '{{.Names}}'",
    ],
)
def test_a_variable_of_the_command_s_own_is_not_taken_for_a_misspelt_value(text):
    template = parse_template(text, ["log.*", "last.ok"], for_shell=True)
    assert template.fill("${{{}}}".format) == text


@pytest.mark.parametrize(
    ("text", "for_shell"),
    [
        ("curl -d log=$log x", True),
        ('curl -d "log=$log" x', True),
        ("tool --log=x /data/$log", True),
        ("echo waiting for log, saved as $log", True),
        ("log=a; echo {{ log }}", True),
        ("Please read the log and explain $log", False),
        ("Look for log lines in $log", False),
    ],
)
def test_a_misspelt_value_is_refused_beside_words_that_only_look_like_setting_it(text, for_shell):
    with pytest.raises(ValueError, match=r"write this value as \$\{log\}"):
        parse_template(text, ["log.*"], for_shell=for_shell)
