import csv
import gzip
import io
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kairos_core.errors import BadInputError
from kairos_core.settings.model import Settings
from kairos_rules.replay import replay
from kairos_rules.traces import Row, parse_trace, read_trace, write_trace

HEADER = "time,session,cpu_cores,memory_bytes,disk_write_bytes_per_second,network_bytes_per_second"
CLEAN = f"{HEADER}\n1799150400,api,0.5,1500000,,0\n"
ROWS = [Row(1799150400, "api", [0.5, 1500000, None, 0])]


def parse(text):
    return list(parse_trace(io.StringIO(text, newline=""), "trace.csv"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1500000", "1.500.000"),
        CLEAN.replace("1500000", '"1,500,000"'),
        CLEAN.replace("1500000", "1.5E+06"),
        CLEAN.replace("1799150400", "2027-01-05T13:00:00+01:00"),
        CLEAN.replace("1799150400", "2027-01-05 12:00:00 UTC"),
        CLEAN.replace("time,session", '"Time","Session"'),
        CLEAN.replace("\n", ",,\n"),
        f"Last week\n\n{CLEAN},,,,,\n\n",
        "session,note,time,network_bytes_per_second,cpu_cores,memory_bytes\n"
        "api,hello,1799150400,0,0.5,1500000",
    ],
)
def test_a_trace_reads_the_same_however_it_was_saved(text):
    assert parse(text) == ROWS


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_may_have_a_byte_order_mark_and_be_gzipped_under_any_name(tmp_path, pack):
    (tmp_path / "trace").write_bytes(pack(CLEAN.encode("utf-8-sig")))
    assert list(read_trace(tmp_path / "trace")) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: no header"),
        (
            CLEAN.replace("0.5", "lots"),
            "line 2, column 3 (cpu_cores): 'lots' is not a plain number",
        ),
        (CLEAN.replace("0.5", "-1"), "line 2, column 3 (cpu_cores): '-1' is not a possible"),
        (CLEAN.replace(",,", ",nan,"), "line 2, column 5"),
        (CLEAN.replace("0.5", "0,5,1"), "line 2, column 7: more cells"),
        (CLEAN.replace("1799150400", "05/01/2027 12:00"), "line 2, column 1 (time)"),
        (CLEAN.replace("1799150400", "1799150400000"), "not milliseconds"),
        (CLEAN.replace("1799150400", "9999-12-31T23:59:59-12:00"), "is out of range"),
        (f"{HEADER}\n46392.5,api,1,1,1,1\n46392.500694,api,1,1,1,1", "count of days"),
        (CLEAN + '"\n",' * 9000, "longer than the limit"),
        (HEADER + "".join(f"\n60,s{n},1,1,1,1" for n in range(10_001)), "limit of 10,000 sessions"),
        (CLEAN.replace("1799150400", "1.8E+09"), "has been rounded"),
        (CLEAN.replace("cpu_cores", "cpu_core"), "column 3: unknown column 'cpu_core'; did you"),
        (CLEAN.replace("api", ""), "names no session"),
        (CLEAN + "1799150399,api,1,1,1,1", "line 3, column 1 (time): '1799150399' is before"),
        (CLEAN + "1799150400,api,1,1,1,1", "is there twice"),
        (CLEAN + "9" * 20_000, "line 3: longer than the limit"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_malformed_trace_gets_its_line_and_column(text, message):
    with pytest.raises(BadInputError) as refused:
        parse(text)
    assert message in str(refused.value)


def test_a_gzip_file_that_is_cut_short_says_so(tmp_path):
    (tmp_path / "trace.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(BadInputError, match="cut short"):
        list(read_trace(tmp_path / "trace.gz"))


@given(st.text("0123456789,;.\"'\n\r\0eET:-+ ap", max_size=80))
def test_anything_is_either_read_or_refused(body):
    try:
        rows = parse(f"{HEADER}\n{body}")
    except BadInputError:
        return
    assert all(figure is None or figure >= 0 for row in rows for figure in row.figures)


FIGURE = st.sampled_from([None, 0, 1e-300, 1, 5e9, 1e20])
STRIDE = st.sampled_from([0.02, 5, 60, 300, 1e4, 1e9])


@given(st.lists(st.tuples(STRIDE, st.sampled_from(["", "a", "b"]), st.tuples(*[FIGURE] * 4))))
def test_whatever_can_be_read_can_be_replayed(parts):
    times = accumulate(stride for stride, _, _ in parts)
    rows = [Row(float(time), *part[1:]) for time, part in zip(times, parts, strict=True)]
    times = [event.time for event in replay(rows, Settings())]
    assert times == sorted(times)


@given(st.text("=+-@'a,\"", min_size=1, max_size=6))
def test_an_exported_name_is_no_formula_and_reads_back_as_it_was(name):
    rows, out = [Row(60, name, [1, 2, None, 4]), Row(60, "", [5, 6, 7, None])], io.StringIO()
    write_trace(rows, out)

    assert list(csv.reader(out.getvalue().splitlines()))[1][1][0] not in "=+-@"
    assert parse(out.getvalue()) == rows
