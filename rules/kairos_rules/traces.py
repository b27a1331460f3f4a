"""Traces: use over time as CSV, read as people's tools save it and written to stay text."""

import csv
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from math import inf
from pathlib import Path
from typing import NamedTuple, TextIO

from kairos_core.documents import plain_key
from kairos_core.errors import BadInputError
from kairos_core.text import printable, suggestion

USE_COLUMNS = (
    "cpu_cores",
    "memory_bytes",
    "disk_write_bytes_per_second",
    "network_bytes_per_second",
)
MACHINE_COLUMNS = (
    "disk_free_bytes",
    "disk_size_bytes",
    "memory_available_bytes",
    "memory_total_bytes",
)
COLUMNS = ("time", "session", *USE_COLUMNS, *MACHINE_COLUMNS)

MAX_ROW = 10_000
MAX_SESSIONS = 10_000
_LINES_BEFORE_HEADER = 20
_LARGEST_FIGURE = 1e21
# The year 5138 in seconds, and 1973 in milliseconds.
_LATEST_TIME = 1e11
# A spreadsheet counts days from 1900, and a row every few minutes adds less than this to them.
_LATEST_DAY, _DAY_FRACTION = 100_000, 0.01
# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "'")
_FIGURES = ",".join(["%.15g"] * len(USE_COLUMNS))
_GROUPED = re.compile(r"\d{1,3}(?:([,. \xa0\u202f'])\d{3})(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


class Row(NamedTuple):
    time: float
    # Empty for the machine, whose figures are those of MACHINE_COLUMNS and not of USE_COLUMNS.
    session: str
    figures: Sequence[float | None]


def read_trace(path: Path, progress: Callable[[float], None] = lambda share: None) -> Iterator[Row]:
    """Reads as it goes, so a trace may be of any length."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            stream = gzip.GzipFile(fileobj=file) if packed else file
            text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
            for count, row in enumerate(parse_trace(text, str(path))):
                if size and not count % 4096:
                    progress(file.tell() / size)
                yield row
    except UnicodeDecodeError:
        raise BadInputError(f"{path}: not UTF-8 text; save it as CSV in UTF-8") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInputError(f"{path}: the gzip file is damaged or cut short: {error}") from None
    except OSError as error:
        raise BadInputError(f"{path}: cannot read it: {error.strerror}") from None


def parse_trace(text: TextIO, source: str) -> Iterator[Row]:
    lines = _Lines(text, source)
    header, delimiter = _find_header(lines)
    reader = csv.reader(chain([header], lines), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from _Table(lines, next(reader), delimiter).rows(reader)
    except csv.Error as error:
        raise lines.error(f"not valid CSV: {error}") from None


def write_trace(rows: Iterable[Row], out: TextIO) -> int:
    """Gives the number of rows."""
    out.write(",".join(COLUMNS) + "\n")
    count, stamped, stamp = 0, None, ""
    for time, session, figures in rows:
        if time != stamped:
            stamped, stamp = time, f"{time:.14g}"
        # Formatting the figures is most of an export's time, and is quickest all at once.
        if None in figures:
            cells = ",".join("" if figure is None else f"{figure:.15g}" for figure in figures)
        else:
            cells = _FIGURES % tuple(figures)
        out.write(
            f"{stamp},{_cell(session)},{cells},,,,\n" if session else f"{stamp},,,,,,{cells}\n"
        )
        count += 1
    return count


def as_record(row: Row) -> dict[str, str | float | None]:
    figures = zip(USE_COLUMNS if row.session else MACHINE_COLUMNS, row.figures, strict=True)
    return {"time": row.time, "session": row.session or None, **dict(figures)}


@lru_cache(MAX_SESSIONS)
def _cell(session: str) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(["'" + session if session.startswith(_FORMULA) else session])
    return text.getvalue().removesuffix("\r\n")


class _Lines:
    """A file's lines, counted. The limit is on a row, since quotes can join any number of lines."""

    def __init__(self, text: TextIO, source: str) -> None:
        self._text = text
        self._source = source
        self.number = 0
        # The characters read so far. Whoever has taken a whole row sets it back.
        self.in_row = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._text.readline(MAX_ROW):
            self.number += 1
            self.in_row += len(line)
            if self.in_row >= MAX_ROW:
                raise self.error(
                    f"longer than the limit of {MAX_ROW:,} characters a row; is a quote left open?"
                )
            yield line

    def error(self, cause: str, column: int = 0) -> BadInputError:
        where = f"line {max(1, self.number)}" + (f", column {column}" if column else "")
        return BadInputError(f"{self._source}: {where}{'' if cause[0] == ' ' else ': '}{cause}")


def _find_header(lines: _Lines) -> tuple[str, str]:
    """Spreadsheets put titles above it, and choose the delimiter by the user's language."""
    for line in lines:
        lines.in_row = 0
        for delimiter in ",;\t|":
            if {"time", "session"} <= {plain_key(c.strip(' "\r\n')) for c in line.split(delimiter)}:
                return line, delimiter
        if lines.number >= _LINES_BEFORE_HEADER:
            break
    lines.number = 1
    raise lines.error(f"no header; a trace starts with {','.join(COLUMNS[:6])}")


class _Table:
    def __init__(self, lines: _Lines, header: Sequence[str], delimiter: str) -> None:
        self._lines = lines
        self._names = names = [plain_key(name) for name in header]
        self._decimal_comma = delimiter == ";"
        for column, name in enumerate(names, 1):
            if name in COLUMNS and name in names[: column - 1]:
                raise lines.error(f"{name} is there twice; keep one", column)
            # Other columns are passed over, but a misspelt one would silently be unknown.
            missing = [each for each in COLUMNS if each not in names]
            if name not in COLUMNS and (mend := suggestion(name, missing)).startswith("did"):
                raise lines.error(f"unknown column {printable(name, 60)!r}; {mend}", column)
        if not set(names) & set(COLUMNS[2:]):
            raise lines.error(f"no column of figures; add any of {', '.join(COLUMNS[2:])}")
        # A column that is absent reads the empty cell that each row gets at its end.
        self._use, self._machine = (
            [names.index(name) if name in names else -1 for name in group]
            for group in (USE_COLUMNS, MACHINE_COLUMNS)
        )

    def rows(self, reader: Iterable[list[str]]) -> Iterator[Row]:
        names = self._names
        at_time, at_session, width = names.index("time"), names.index("session"), len(names)
        stamp, time = None, -inf
        sessions: dict[str, str] = {"": ""}
        seen: set[str] = set()
        for cells in reader:
            self._lines.in_row = 0
            if len(cells) != width or cells[at_time] != stamp:
                if not "".join(cells).strip():
                    continue
                cells = self._fitted(cells)
                stamp, earlier, time = cells[at_time], time, self._time(cells, at_time)
                if time < earlier:
                    raise self._error(cells, at_time, "is before the row above; sort by time")
                if earlier < time < min(earlier + _DAY_FRACTION, _LATEST_DAY):
                    mend = "looks like a spreadsheet's count of days; format the column as ISO 8601"
                    raise self._error(cells, at_time, mend)
                if time > earlier:
                    seen.clear()
            session = sessions.get(cells[at_session])
            if session is None:
                session = sessions[cells[at_session]] = _session(cells[at_session])
                if len(sessions) > MAX_SESSIONS + 1:
                    raise self._lines.error(f"more than the limit of {MAX_SESSIONS:,} sessions")
            if session in seen:
                raise self._error(cells, at_time, "is there twice for this session; keep one row")
            seen.add(session)
            cells.append("")
            yield Row(time, session, self._figures(cells, session))

    def _fitted(self, cells: list[str]) -> list[str]:
        """Some programs drop the empty cells at the end of a row, and some add more."""
        width = len(self._names)
        if "".join(cells[width:]).strip():
            cause = "more cells than the header has; put quotes round a cell that holds a comma"
            raise self._lines.error(cause, width + 1)
        if len(cells) <= max(self._names.index("time"), self._names.index("session")):
            raise self._lines.error("a row needs a time and a session cell", len(cells) + 1)
        return (cells + [""] * width)[:width]

    def _figures(self, cells: list[str], session: str) -> Sequence[float | None]:
        columns = self._use if session else self._machine
        if not self._decimal_comma:
            try:
                figures = [float(cells[column]) for column in columns]
                if min(figures) >= 0 and sum(figures) < _LARGEST_FIGURE:
                    return figures
            except ValueError:
                pass
        found = [self._figure(cells, column) for column in columns]
        if not session and not any(found) and any(cells[column].strip() for column in self._use):
            raise self._error(cells, self._names.index("session"), "names no session for this use")
        return found

    def _figure(self, cells: list[str], column: int) -> float | None:
        text = cells[column].strip()
        if not text:
            return None
        try:
            figure = float(self._ungrouped(text, self._names[column] == "cpu_cores"))
        except ValueError:
            mend = "is not a plain number; write it like 1500, ungrouped, or leave it empty"
            raise self._error(cells, column, mend) from None
        if not 0 <= figure < _LARGEST_FIGURE:
            raise self._error(cells, column, "is not a possible figure; leave it empty if unknown")
        return figure

    def _ungrouped(self, text: str, small: bool) -> str:
        """Takes 1,500,000 and 0,5. Of cores, which are `small`, 1,234 is a little over one."""
        grouped = _GROUPED.fullmatch(text)
        if grouped and not small and text[0] != "0":
            mark = grouped[1]
            could_be_decimal = mark in ",." and text.count(",") + text.count(".") == 1
            if not could_be_decimal or (mark == "," and not self._decimal_comma):
                text = text.replace(mark, "")
            elif mark == "." and self._decimal_comma:
                raise ValueError(text)
        return text.replace(",", ".")

    def _time(self, cells: list[str], column: int) -> float:
        text = cells[column].strip()
        try:
            if re.search(r"\d[-:T]", text):
                time = datetime.fromisoformat(re.sub(" ?UTC$", "Z", text)).timestamp()
            else:
                time = float(self._ungrouped(text, small=False))
        except (ValueError, OverflowError):
            mend = "is not a time; write Unix seconds, or ISO 8601 like 2026-03-01T14:20:00Z"
            raise self._error(cells, column, mend) from None
        if "e" in text.lower() and len(text) < len("1.234567891e9"):
            raise self._error(cells, column, "has been rounded; format the column as whole numbers")
        if not 0 <= time < _LATEST_TIME:
            raise self._error(
                cells, column, "is out of range; write seconds since 1970, not milliseconds"
            )
        return time

    def _error(self, cells: Sequence[str], column: int, cause: str) -> BadInputError:
        return self._lines.error(
            f" ({self._names[column]}): {printable(cells[column], 40)!r} {cause}", column + 1
        )


def _session(cell: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(cell.split()))
    return name[1:] if name.startswith("'") and name[1:].startswith(_FORMULA) else name
