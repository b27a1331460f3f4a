"""The one language of `alert_on`, `condition`, `if` and `until`; see docs/expressions.md."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from kairos_core.expressions.tree import (
    Comparison,
    ExpressionError,
    Name,
    Node,
    resolve_name,
    walk,
)
from kairos_core.expressions.values import as_truth, look_up

__all__ = ["Expression", "ExpressionError", "look_up", "parse_expression"]

MAX_LENGTH = 2000


@dataclass(frozen=True)
class Expression:
    text: str
    root: Node

    def holds(self, values: Mapping[str, object]) -> bool:
        """Raises `ExpressionError` when a value that is no number is compared with `<` or `>`."""
        return as_truth(self.root.evaluate(values))

    @property
    def names(self) -> set[str]:
        return {node.dotted for node, _ in walk(self.root) if isinstance(node, Name)}

    def comparisons(self) -> Iterator[Comparison]:
        return (node for node, _ in walk(self.root) if isinstance(node, Comparison))


def parse_expression(text: str, known: Collection[str]) -> Expression:
    """Raises `ExpressionError`, a `ValueError`, with the position of the mistake.

    `known` holds dotted names. One that ends in `.*` admits itself and any field beneath it.
    """
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"longer than the limit of {MAX_LENGTH:,} characters")
    if text.isidentifier() and text.lower() in known:
        # Most watches name only flags, and the daemon then never pays for the parser's memory.
        return Expression(text, resolve_name(text, 1, known))
    from kairos_core.expressions.grammar import parse

    return Expression(text, parse(text, known))
