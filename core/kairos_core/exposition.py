"""Counters and gauges in Prometheus's text format.

prometheus-client's encoder checks and escapes every label of every sample, which was most of a
scrape's time. A session has some thirty series with the same labels, so here each set is written
once. A test holds the output to the library's.
"""

from collections.abc import Callable, Iterable
from functools import cache

from prometheus_client import Metric
from prometheus_client.utils import floatToGoString

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_number: Callable[[float], str] = floatToGoString
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", '"': r"\""})


def exposition(metrics: Iterable[Metric]) -> bytes:
    braces = cache(_braces)
    lines = []
    for metric in metrics:
        name = f"{metric.name}_total" if metric.type == "counter" else metric.name
        lines.append(f"# HELP {name} {metric.documentation}\n# TYPE {name} {metric.type}\n")
        lines += [
            f"{name}{braces(*sample.labels.items())} {_number(sample.value)}\n"
            for sample in metric.samples
        ]
    # A folder's name need not be UTF-8.
    return "".join(lines).encode(errors="replace")


def _braces(*labels: tuple[str, str]) -> str:
    pairs = ",".join(f'{name}="{value.translate(_ESCAPES)}"' for name, value in sorted(labels))
    return f"{{{pairs}}}" if pairs else ""
