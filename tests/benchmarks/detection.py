"""How quiet and how sharp the rules are on a real trace, beside three usual recipes.

    python -m tests.benchmarks.detection TRACE [--seed N] [--rounds N] [--calmest N]

TRACE has a row every five minutes for each session, for well over eight days. Asks are counted
after the eighth day, on the trace as it is. Then each round adds one incident per session and
resource, at a seeded time. An incident is caught when, while it lasts, it draws an ask that the
untouched trace did not; so one that a gap between asks hides is a miss. Recall is the mean over
the kinds of incident. With --calmest, only the sessions that draw the fewest asks from the
quietest recipe take part.
"""

import argparse
import math
import random
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from kairos_core.resources import Resource
from kairos_core.settings.model import Settings
from kairos_core.units import DAY, GB, HOUR, MB, MINUTE, WEEK
from kairos_rules.replay import replay
from kairos_rules.traces import Row, read_trace

STEP = 5 * MINUTE
WARM_UP = 8 * DAY // STEP
RECIPE_FLOORS = dict(zip(Resource, (0.8, 2 * GB, 2 * GB / 600, 2 * GB / 600), strict=True))


class Incident(NamedTuple):
    name: str
    size: float
    seconds: int
    noise: float = 0
    # The size is then added every hour.
    ramps: bool = False


INCIDENTS = {
    Resource.CPU: (Incident("+1 core", 1, 4 * HOUR, 0.05), Incident("+4 cores", 4, HOUR, 0.05)),
    Resource.MEMORY: (
        Incident("leak 1 GB/h", GB, 8 * HOUR, ramps=True),
        Incident("+8 GB", 8 * GB, 2 * HOUR),
    ),
    Resource.DISK: (
        Incident("disk 50 MB/s", 50 * MB, HOUR, 0.25),
        Incident("disk 2 MB/s", 2 * MB, 3 * DAY, 0.25),
    ),
    Resource.NETWORK: (Incident("net 20 MB/s", 20 * MB, HOUR, 0.25),),
}


def load(path):
    """The first time, and the levels by session and resource. A missing row repeats the last."""
    rows = [row for row in read_trace(path) if row.session]
    start = rows[0].time
    steps = int(rows[-1].time - start) // STEP + 1
    known = defaultdict(dict)
    for row in rows:
        known[row.session][int(row.time - start) // STEP] = row.figures
    use = {}
    for session, by_step in sorted(known.items()):
        last = by_step[min(by_step)]
        filled = [last := by_step.get(step, last) for step in range(steps)]
        use[session] = dict(zip(Resource, zip(*filled, strict=True), strict=True))
    return start, use


def length_of(use):
    return len(next(iter(use.values()))[Resource.CPU])


def with_incidents(use, seed, round_):
    """A session's four incidents each get a quarter of the time, so that none hides another."""
    chance = random.Random(f"{seed}/{round_}")
    quarter = (length_of(use) - WARM_UP) // len(Resource)
    changed, planted = defaultdict(dict), {}
    for number, session in enumerate(use):
        for slot, resource in enumerate(chance.sample(list(Resource), len(Resource))):
            incident = INCIDENTS[resource][(number + round_) % len(INCIDENTS[resource])]
            steps = incident.seconds // STEP
            onset = WARM_UP + slot * quarter + chance.randrange(quarter - steps)
            levels = changed[session][resource] = list(use[session][resource])
            for age in range(steps):
                wobble = chance.lognormvariate(-(incident.noise**2) / 2, incident.noise)
                growth = (age + 1) * STEP / HOUR
                levels[onset + age] += incident.size * (growth if incident.ramps else wobble)
            planted[onset, session, resource] = incident
    return changed, planted


def kairos(start, use):
    rows = (
        Row(start + step * STEP, session, [levels[resource][step] for resource in Resource])
        for step in range(length_of(use))
        for session, levels in use.items()
    )
    return {
        (math.ceil((event.time - start) / STEP), event.session, event.resource)
        for event in replay(rows, Settings())
        if event.event == "ask"
    }


def over_floor(resource, levels):
    return [level > RECIPE_FLOORS[resource] for level in levels]


def over_three_sigma(resource, levels):
    sums = [0, *accumulate(levels)]
    squares = [0, *accumulate(level * level for level in levels)]
    high = []
    for end, level in enumerate(levels, 1):
        count = min(end, DAY // STEP)
        centre = (sums[end] - sums[end - count]) / count
        spread = math.sqrt(max(0, (squares[end] - squares[end - count]) / count - centre**2))
        high.append(level > (centre + 3 * spread) * (1 + 1e-6) + 1e-6)
    return high


def over_both(resource, levels):
    return list(map(min, over_floor(resource, levels), over_three_sigma(resource, levels)))


def recipe(is_high, start, use):
    """Asks after ten high minutes, and again after six hours or at three times the use."""
    asks = set()
    for session, by_resource in use.items():
        for resource, levels in by_resource.items():
            high, asked = is_high(resource, levels), None
            for step in (step for step in range(1, len(levels)) if high[step - 1] and high[step]):
                rested = asked is None or (step - asked) * STEP >= 6 * HOUR
                if rested or levels[step] >= 3 * levels[asked]:
                    asks.add((asked := step, session, resource))
    return asks


DETECTORS = {
    "Static threshold": partial(recipe, over_floor),
    "Three sigma over the last day": partial(recipe, over_three_sigma),
    "Three sigma with floors": partial(recipe, over_both),
    "Kairos": kairos,
}


def score(detect, start, use, trials):
    with ProcessPoolExecutor(2) as pool:
        untouched, *found = pool.map(partial(detect, start), [use, *(t for t, _ in trials)])
    delays = {incident.name: [] for kinds in INCIDENTS.values() for incident in kinds}
    for (_, planted), asks in zip(trials, found, strict=True):
        new = asks - untouched
        for (onset, *about), incident in planted.items():
            ages = (age for age in range(incident.seconds // STEP) if (onset + age, *about) in new)
            delays[incident.name].append(next(((age + 1) * STEP / MINUTE for age in ages), None))
    weeks = len(use) * (length_of(use) - WARM_UP) * STEP / WEEK
    caught = {name: list(filter(None, each)) for name, each in delays.items()}
    recall = {name: len(caught[name]) / len(each) for name, each in delays.items()}
    return [
        f"{sum(step >= WARM_UP for step, *_ in untouched) / weeks:.2f}",
        f"{mean(recall.values()):.1%}",
        *(f"{recall[name]:.0%}, {median(caught[name] or [math.inf]):.0f} min" for name in delays),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trace", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--calmest", type=int, metavar="N")
    parser.add_argument("--only", choices=DETECTORS)
    options = parser.parse_args()
    start, use = load(options.trace)
    if options.calmest:
        asks = Counter(session for _, session, _ in recipe(over_both, start, use))
        use = {s: use[s] for s in sorted(sorted(use, key=asks.__getitem__)[: options.calmest])}
    trials = [with_incidents(use, options.seed, round_) for round_ in range(options.rounds)]
    kinds = [incident.name for group in INCIDENTS.values() for incident in group]
    print("| Detector | Asks per session-week | Recall |", " | ".join(kinds), "|")
    print("|---" * (len(kinds) + 3) + "|")
    for name in [options.only] if options.only else DETECTORS:
        print(
            f"| {name} |", " | ".join(score(DETECTORS[name], start, use, trials)), "|", flush=True
        )


if __name__ == "__main__":
    main()
