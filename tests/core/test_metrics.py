import dataclasses
import os
from pathlib import Path
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from kairos_core.exposition import exposition
from kairos_core.metrics import SUBJECTS, from_metrics, to_metrics
from kairos_core.snapshot import ApplicationSample, HostSample, MountSample, SessionSample, Snapshot

NUMBERS = st.sampled_from([0, 0.25, 1 / 3, 2**53 - 1, 1e21])
NAMES = st.text('a é"\\n\n{},=#', min_size=1, max_size=6)


def filled(kind, **fixed):
    """Every field, so that one added without a series fails the round trip."""
    by_type = {str: NAMES, bool: st.booleans(), float | None: NUMBERS | st.none()}
    return st.builds(kind, **{f.name: by_type[f.type] for f in dataclasses.fields(kind)} | fixed)


def several(kind, key, **fixed):
    return st.lists(
        filled(kind, **fixed), max_size=2, unique_by=lambda thing: getattr(thing, key)
    ).map(tuple)


def scrape(snapshot):
    return exposition(to_metrics(snapshot)).decode()


SNAPSHOTS = st.builds(
    Snapshot,
    NUMBERS,
    filled(HostSample),
    several(SessionSample, "session"),
    several(MountSample, "mount"),
    several(ApplicationSample, "application", cpu_cores=NUMBERS),
)


@settings(max_examples=25)
@given(SNAPSHOTS)
def test_the_text_is_what_prometheus_client_would_write(snapshot):
    theirs = generate_latest(SimpleNamespace(collect=lambda: to_metrics(snapshot)))

    assert scrape(snapshot) == theirs.decode()


def test_a_name_that_is_not_utf_8_spoils_no_scrape():
    session = SessionSample("s1", os.fsdecode(b"caf\xe9"), "codex", "shop")

    assert 'name="caf?"' in scrape(Snapshot(5, sessions=(session,)))


@settings(max_examples=25)
@given(SNAPSHOTS)
def test_a_snapshot_comes_back_whole_from_its_text(snapshot):
    text = scrape(snapshot) + "kairos_loop_stalled 0\n"

    assert from_metrics(text_string_to_metric_families(text)) == snapshot


def test_what_is_unknown_is_left_out_and_zero_is_not():
    session = SessionSample("s1", "api", "codex", "shop", cpu_cores=0, network_sent_bytes=7)

    lines = [
        line for line in scrape(Snapshot(5, sessions=(session,))).splitlines() if line[0] != "#"
    ]

    assert lines == [
        'kairos_session_info{name="api",project="shop",session="s1",tool="codex"} 1.0',
        'kairos_session_shared{name="api",session="s1"} 0.0',
        'kairos_session_ended{name="api",session="s1"} 0.0',
        'kairos_session_cpu_cores{name="api",session="s1"} 0.0',
        'kairos_session_network_bytes_total{direction="sent",name="api",session="s1"} 7.0',
        "kairos_sample_timestamp_seconds 5.0",
    ]


def test_the_reference_has_each_series_with_its_labels_and_help():
    reference = (Path(__file__).parents[2] / "docs/metrics.md").read_text()
    for subject in SUBJECTS:
        for series in subject.series:
            labels = ",".join(filter(None, (*series.labels, series.split_by)))
            name = subject.prefix + series.name + (f"{{{labels}}}" if labels else "")
            assert f"| `{name}` | {series.help} |" in reference
