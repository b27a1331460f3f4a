"""Each session's usuals and thresholds as series, to draw beside its use."""

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from kairos_core.resources import Resource
from kairos_rules.evaluator import Evaluator
from kairos_rules.views import usual_and_threshold

_UNITS = {
    Resource.CPU: "cpu_cores",
    Resource.MEMORY: "memory_bytes",
    Resource.DISK: "disk_write_bytes_per_second",
    Resource.NETWORK: "network_bytes_per_second",
}


def session_metrics(evaluator: Evaluator) -> list[Metric]:
    present = [track for track in evaluator.history.sessions.values() if track.sample]
    metrics: list[Metric] = []
    for resource, unit in _UNITS.items():
        usuals, thresholds = (
            GaugeMetricFamily(f"kairos_session_{kind}_{unit}", text, labels=["session", "name"])
            for kind, text in (
                ("usual", f"The session's usual {resource.noun}, its own or borrowed."),
                ("threshold", f"The {resource.noun} that, kept up for an hour, is unusual for it."),
            )
        )
        for track in present:
            usual, threshold = usual_and_threshold(evaluator, track, resource)
            thresholds.add_metric([track.id, track.name], threshold)
            if usual is not None:
                usuals.add_metric([track.id, track.name], usual)
        metrics += usuals, thresholds
    return metrics
