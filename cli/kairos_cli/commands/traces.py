"""Writing history as a trace, and running a trace through the rules."""

import gc
import gzip
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kairos_cli.options import json_option, with_home
from kairos_cli.output import local_time, print_json, print_line, print_table
from kairos_core.errors import BadInputError, KairosError
from kairos_core.home import Home
from kairos_core.units import count_of, parse_duration

if TYPE_CHECKING:
    from kairos_rules.store import Store


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--since", metavar="DURATION", help="Only the last 6h, 2d or the like.")
@click.option("--force", is_flag=True, help="Write over FILE if it exists.")
@json_option
@with_home
def export(home: Home, file: Path | None, since: str | None, force: bool, as_json: bool) -> None:
    """Write recorded history as a trace.

    It goes to FILE, gzipped if that ends in .gz, or else to standard output.
    """
    from kairos_rules.recorded import recorded_rows
    from kairos_rules.traces import as_record, write_trace

    try:
        start = time.time() - parse_duration(since) if since else 0
    except ValueError as error:
        raise BadInputError(f"--since: {error}") from None
    store = _recorded(home)
    with _progress("Exporting", shown=file is not None) as progress:
        rows = recorded_rows(store, start, progress) if store else ()
        if file is None and as_json:
            print_json(list(map(as_record, rows)))
            return
        if file is None:
            write_trace(rows, sys.stdout)
            return
        opener: Callable[..., Any] = open
        if file.suffix == ".gz":
            # The default level takes longer than all the rest, to save a tenth.
            opener = partial(gzip.open, compresslevel=3)
        try:
            with opener(file, "wt" if force else "xt", encoding="utf-8", newline="") as out:
                count = write_trace(rows, out)
        except FileExistsError:
            raise BadInputError(f"{file} exists; add --force to write over it") from None
        except OSError as error:
            raise KairosError(f"{file}: cannot write it: {error.strerror}") from None
    if as_json:
        print_json({"file": str(file), "rows": count})
    else:
        print_line(f"Wrote {count_of(count, 'row')} to {file}.")


@click.command()
@click.argument("trace", required=False, type=click.Path(path_type=Path))
@json_option
@with_home
def replay(home: Home, trace: Path | None, as_json: bool) -> None:
    """Run a trace, or recorded history, through the rules.

    Nothing is sent. With --config it shows what other settings would have done.
    """
    from kairos_core.settings.store import load_settings
    from kairos_rules.recorded import recorded_rows
    from kairos_rules.replay import replay as run
    from kairos_rules.traces import read_trace

    settings = load_settings(home)
    # A replay makes millions of short-lived tuples, and each collection would walk the libraries.
    gc.freeze()
    with _progress("Replaying") as progress:
        if trace:
            source = Path("/dev/stdin") if str(trace) == "-" else trace
            events = list(run(read_trace(source, progress), settings))
        elif store := _recorded(home):
            known = {name.id: name for name in store.sessions().values()}
            events = list(run(recorded_rows(store, 0, progress), settings, known))
        else:
            raise BadInputError("no history is recorded yet; name a trace, or run `kairos up`")
    if as_json:
        print_json([asdict(event) for event in events])
        return
    print_table(
        ("TIME", "EVENT", "SESSION", "RULE", "SEVERITY", "WHAT"),
        ((local_time(e.time), e.event, e.session, e.rule, e.severity, e.summary) for e in events),
        "No rule would have fired.",
    )
    if counts := Counter(event.event for event in events):
        print_line(
            f"In all: {count_of(counts['alert'], 'alert')}, {count_of(counts['ask'], 'ask')}."
        )


def _recorded(home: Home) -> "Store | None":
    import sqlite3

    from kairos_rules.store import Store, history_file

    path = history_file(home)
    try:
        return Store(path) if path.exists() else None
    except sqlite3.Error as error:
        # On a full disk the daemon keeps the file to itself.
        raise KairosError(f"{path}: cannot read it now ({error}); see `kairos doctor`") from None


@contextmanager
def _progress(label: str, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """On a terminal, once the work has taken a second."""
    shown = shown and sys.stderr.isatty()
    due = time.monotonic() + 1

    def report(share: float) -> None:
        nonlocal due
        if shown and time.monotonic() >= due:
            due = time.monotonic() + 0.2
            click.echo(f"\r{label}: {share:.0%}", err=True, nl=False)

    try:
        yield report
    finally:
        if shown:
            click.echo("\r\x1b[K", err=True, nl=False)
