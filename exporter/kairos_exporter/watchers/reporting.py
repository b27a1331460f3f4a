"""The readings as `kairos_watch_` series, and as lines of `kairos doctor`."""

from collections.abc import Iterable, Iterator

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from kairos_core.expressions.tree import ExpressionError, Kind
from kairos_core.features import Check, Status
from kairos_core.readings import Reading
from kairos_exporter.watchers.post import Post

# Not `job`, which Prometheus keeps for the target.
LABELS = ("watch", "type", "subject")


def watch_metrics(posts: Iterable[Post]) -> Iterable[Metric]:
    families: dict[str, GaugeMetricFamily] = {}
    for post in posts:
        for labels, name, meaning, value in _samples(post):
            if name not in families:
                families[name] = GaugeMetricFamily(f"kairos_watch_{name}", meaning, labels=LABELS)
            families[name].add_metric(labels, value)
    return families.values()


def _samples(post: Post) -> Iterator[tuple[list[str], str, str, float]]:
    for reading in post.readings:
        if reading.time is None:
            continue
        labels = [post.watch.id, post.watch.type, reading.subject]
        yield labels, "up", "1 if the watcher's last look worked.", not reading.failure
        yield labels, "last_look_timestamp_seconds", "When the watcher last looked.", reading.time
        if post.duration is not None:
            yield labels, "look_duration_seconds", "How long the last look took.", post.duration
        for name, value in reading.values.items():
            variable = post.watch.VARIABLES[name]
            if not isinstance(value, str):
                unit = "_seconds" if variable.kind is Kind.DURATION else ""
                yield labels, name + unit, variable.meaning, value


def watch_checks(posts: Iterable[Post]) -> Iterator[Check]:
    for post in posts:
        for reading in post.readings:
            subject = f"{post.watcher.name} {reading.about.get('job', '')}".strip()
            finding = reading.failure or reading.summary or "has not looked yet"
            yield Check("Watchers", subject, _status(post, reading), finding, reading.caveat)


def _status(post: Post, reading: Reading) -> Status:
    if reading.failure:
        return Status.WARNING if reading.failure_may_pass else Status.PROBLEM
    try:
        # The watcher itself works, but "ok" beside "connection refused" would mislead.
        has_found = any(
            condition.holds(reading.values) and not reading.findings[condition.alert].premature
            for condition in post.watch.conditions
        )
    except ExpressionError:
        return Status.PROBLEM
    return Status.WARNING if has_found or reading.caveat or post.watcher.is_unsure else Status.OK
