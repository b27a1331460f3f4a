"""Runs the tables in `tables/` through replay.

A case has a series for each session and resource, and perhaps for the machine:

    3MB for 10m, 1GB to 4GB for 2h, gap for 9h, (0 for 1h, 2 for 5m) x 3

Disk and network are bytes a second. A series that is a single level lasts as long as the longest.
`expect` lists every event after `after`: its time, its kind, whom it concerns, its rule and, if
not medium, its severity.
"""

import re
from pathlib import Path

import pytest
import yaml

from kairos_core.settings.model import Settings
from kairos_core.units import parse_duration, parse_size
from kairos_rules.replay import replay
from kairos_rules.traces import Row
from tests.support.clock import NOON

USE = ("cpu", "memory", "disk", "network")
MACHINE = ("disk_free", "disk_size", "memory_available", "memory_total")
CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(Path(__file__).with_name("tables").glob("*.yaml"))
    for case in yaml.load(path.read_text(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
]


def levels(series, step):
    written_out = re.sub(r"\((.*?)\) x (\d+)", lambda m: ", ".join([m[1]] * int(m[2])), series)
    found = []
    for stretch in written_out.split(", "):
        level, duration = stretch.split(" for ")
        count = round(parse_duration(duration) / step)
        if level == "gap":
            found += [None] * count
        else:
            first, last = map(parse_size, (level.split(" to ") * 2)[:2])
            found += [first + (last - first) * (n + 1) / count for n in range(count)]
    return found


def rows(case):
    step = parse_duration(case.get("step", "1m"))
    owners = case.get("sessions", {}) | ({"": case["machine"]} if "machine" in case else {})
    written = {series for owner in owners.values() for series in owner.values()}
    known = {series: levels(series, step) for series in written if " for " in series}
    length = max(map(len, known.values()))
    known |= {series: [parse_size(series)] * length for series in written - set(known)}
    for index in range(length):
        for name, owner in owners.items():
            columns = (known.get(owner.get(column), ()) for column in (USE if name else MACHINE))
            figures = [column[index] if index < len(column) else None for column in columns]
            if figures != [None] * 4:
                yield Row(NOON + (index + 1) * step, name, figures)


def expected(lines):
    for line in lines:
        time, kinds, who, rule, severity = [*line.split(), "medium"][:5]
        for kind in kinds.split("+"):
            yield parse_duration(time) / 60, kind, who, rule, severity


@pytest.mark.parametrize("case", CASES)
def test_table(case):
    events = replay(rows(case), Settings.model_validate(case.get("settings", {})))
    found = [
        ((e.time - NOON) / 60, e.event, e.session or "machine", e.rule, e.severity.value)
        for e in events
        if e.time - NOON > parse_duration(case.get("after", "0"))
    ]
    assert sorted(found) == sorted(expected(case["expect"]))
