import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.excerpts import excerpt


def test_it_keeps_the_first_error_and_the_last_line():
    output = "building\n\x1b[1mmain.c:3: error: no x\x1b[0m\nmore\nmake: stopped\n\n"
    assert excerpt(output) == "main.c:3: error: no x … make: stopped"


@pytest.mark.parametrize(
    "line",
    [
        "cannot reach postgres://app:hunter2hunter2@db/main",
        "GET https://example.org/hook?sig=hunter2hunter2 failed",
        "Authorization: Bearer hunter2hunter2",
        "API_KEY=hunter2hunter2 was refused",
        '{"password": "hunter2 hunter2"}',
        "bad key sk-hunter2hunter2",
    ],
)
def test_known_forms_of_secret_are_left_out(line):
    assert "hunter2" not in excerpt(line)
    assert excerpt(line)[:5] == line[:5]


@given(st.text())
def test_any_output_gives_one_short_printable_line(output):
    assert excerpt(output).isprintable()
    assert len(excerpt(output * 100)) < 300
