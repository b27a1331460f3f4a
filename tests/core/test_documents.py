import json
import os
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos_core.documents import parse_document, read_document
from kairos_core.errors import BadInputError
from kairos_core.settings.model import Settings
from tests.support.settings import settings_from

CLEAN = 'sample_interval: 10s\nquiet_hours:\n  start: "23:00"\nbrake: "off"\n'
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("k.yaml", b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode()),
        ("k.yaml", b"Sample-Interval: 10 S\nQUIET_HOURS:\n  Start: 23:00\nbrake: Off\nwatches:\n"),
        ("k.yaml", b"# mine\n---\n\nsample_interval: 10 seconds  # slower\nbrake: false\n"),
        ("k.yaml", b"sample_interval:\t10s\t# slower\t\nwatches: NULL\n"),
        ("k.json", b'{\n\t"sample_interval": 10,\n\t"quiet_hours": {"start": "11pm"}\n}'),
        ("k.conf", b'{\n\t"sample_interval": "10s",\n\t"watches": null\n}'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_document(tmp_path / name).validate(Settings) == settings_from(CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nasks:\n  repeat_gap: 6", "kairos.yaml:3: asks.repeat_gap: '6' is not a duration"),
        ("listn: x", "kairos.yaml:1: listn: unknown key; did you mean 'listen'?"),
        ("listen: 1\nlisten: 2", "kairos.yaml:2: listen is set twice; keep one"),
        ("listen: 1\nListen: 2", "set twice; keep one"),
        (
            "sessions:\n  tools:\n  - name: a",
            "kairos.yaml:3: sessions.tools[0].command: this is req",
        ),
        ("sessions: {only_under: src}", "'src' is not a full path; start it with / or ~/"),
        ("sessions:\n\ttools: []", "indent with spaces, not tabs"),
        ("host: !down", ":1: a value starts with !; put quotes"),
        ("host: */5 * * * *", "quote a value"),
        ("just words", "kairos.yaml: expected keys with values"),
        (ALIAS_BOMB, "more than the limit of 50,000 values"),
        (f"a: &a {'x' * 90_000}\nb: [{'*a,' * 20}]", "aliases make it larger than the limit"),
        (f"a: &a {'x' * 90_000}\nb: [{'{*a : b},' * 20}]", "aliases make it larger than the limit"),
        (f"host: {'x' * 100_001}", "longer than the limit of 100,000 characters"),
        ("- " * 100_000, "nested deeper than the limit"),
        (f"watches: [{'a,' * 201}]", "watches: 201 entries are more than the limit of 200"),
        ("sessions: {tools: [{name: a, command: 'a{1,99999999999}'}]}", "not a regular expression"),
        ("sessions: {tools: [{name: a, command: 'a{100000}'}]}", "more than the limit of 9,999"),
        ("sessions: {tools: [{name: a, command: '[[:word:][:x:]]'}]}", "not a regular expression"),
        ("machine: {disk: {floor: 10}}", "floor: '10' needs a unit"),
        ("sessions:\n  only_under: ~/src, ~/work", "only_under: write a list like [a, b]"),
        ('sessions: {tools: [{name: a, command: "^a\\b"}]}', "is a backspace; use single quotes"),
        ("quiet_hours: {timezone: GMT+2}", "write it like Europe/Berlin"),
        ("machine: {disk: {floor_share: half}}", "write it like 5% or 0.05"),
        ("host:\xa0a\nbrake: pause", "retype its no-break spaces"),
        ("unusual_use:\n\xa0\xa0asks: {}", ":2: this line is not really indented"),
        ("agents: {a: {command: rm\xa0x}}", "command: the shell would not split its words"),
        ("host: a\n---\nbrake: pause", ":2: a second document begins here"),
        ("```yaml\nhost: a\n```", "remove the lines of backticks"),
        ("a: &a [*a]", "nested deeper than the limit"),
        ("[" * 100_000, "nested deeper than the limit"),
    ],
    ids=lambda value: value[:25],
)
def test_a_mistake_names_its_place_and_its_mend(text, message):
    with pytest.raises(BadInputError) as error:
        settings_from(text)
    assert message in str(error.value)


def test_a_small_size_without_a_unit_is_refused_in_json_as_in_yaml():
    def floor(number):
        text = json.dumps({"machine": {"disk": {"floor": number}}})
        return parse_document(text, "k", is_json=True).validate(Settings).machine.disk.floor

    assert (floor(0), floor(2e10)) == (0, 2e10)
    with pytest.raises(BadInputError, match="floor: '10' needs a unit"):
        floor(10)


def test_json_may_spell_a_character_in_two_halves():
    assert parse_document(json.dumps({"host": "\U0001f4bb"}), "k", is_json=True).data == {
        "host": "\U0001f4bb"
    }


def test_a_file_that_is_too_large_not_text_or_a_pipe_is_no_trap(tmp_path):
    path = tmp_path / "kairos.yaml"
    for content, message in [(b"#" * 1_000_001, "limit of 1 MB"), (b"\n\xff", ":2: not UTF-8")]:
        path.write_bytes(content)
        with pytest.raises(BadInputError, match=message):
            read_document(path)
    os.mkfifo(tmp_path / "pipe")
    assert read_document(tmp_path / "pipe").data is None


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["start", "tools", ""]), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(list(Settings.model_fields)), values), st.text())
def test_any_input_gives_settings_or_a_clear_error(data, text):
    for document in (lambda: parse_document(text, "k"), lambda: parse_document(repr(data), "k")):
        with suppress(BadInputError):
            assert isinstance(document().validate(Settings), Settings)


PIECES = [
    *":-?,[]{}#&*!|>'\"%\\\n\t \0\x85",
    ": ",
    "- ",
    "&a ",
    "*a",
    "<<: ",
    "---",
    "host",
    "\\ud800",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.booleans())
def test_any_syntax_gives_plain_data_or_an_error_that_names_the_file(text, is_json):
    try:
        data = parse_document(text, "k.yaml", is_json=is_json).data
    except BadInputError as error:
        assert re.fullmatch(r"k\.yaml:.+", str(error))  # noqa: PT017
    else:
        assert json.loads(json.dumps(data)) == data
