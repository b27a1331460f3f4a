"""A parsed expression. Evaluating one can only read the values that it is handed."""

import operator
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from kairos_core.expressions.values import (
    are_equal,
    as_number,
    as_text,
    as_truth,
    contains,
    look_up,
)
from kairos_core.text import printable, suggestion

Values = Mapping[str, object]

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class ExpressionError(ValueError):
    def __init__(self, cause: str, position: int | None = None) -> None:
        super().__init__(cause if position is None else f"at character {position}: {cause}")


class Kind(StrEnum):
    FLAG = "true or false"
    NUMBER = "a number"
    DURATION = "a duration, like 6h"
    SIZE = "a size, like 2GB"
    TEXT = "text in quotes"


@dataclass(frozen=True)
class Literal:
    value: object
    kind: Kind
    position: int

    def evaluate(self, values: Values) -> object:
        return self.value


@dataclass(frozen=True)
class Name:
    dotted: str

    def evaluate(self, values: Values) -> object:
        return look_up(values, self.dotted)


@dataclass(frozen=True)
class Comparison:
    sign: str
    operands: tuple["Node", "Node"]
    position: int

    def evaluate(self, values: Values) -> bool:
        left, right = (operand.evaluate(values) for operand in self.operands)
        if self.sign == "contains":
            return contains(left, right)
        if self.sign not in _ORDERINGS:
            return are_equal(left, right) == (self.sign == "==")
        # What is unknown is neither more nor less than anything.
        if left is None or right is None:
            return False
        return bool(_ORDERINGS[self.sign](self._number(left), self._number(right)))

    def _number(self, value: object) -> float:
        if (number := as_number(value)) is None:
            shown = printable(as_text(value), 40)
            raise ExpressionError(f"`{self.sign}` needs a number, not {shown!r}", self.position)
        return number


@dataclass(frozen=True)
class Logic:
    sign: str
    operands: tuple["Node", ...]

    def evaluate(self, values: Values) -> bool:
        truths = (as_truth(operand.evaluate(values)) for operand in self.operands)
        if self.sign == "!":
            return not next(truths)
        return all(truths) if self.sign == "&&" else any(truths)


Node = Literal | Name | Comparison | Logic


def walk(root: Node) -> Iterator[tuple[Node, int]]:
    """Every node, with its depth."""
    pending = [(root, 1)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        if isinstance(node, Comparison | Logic):
            pending += [(operand, depth + 1) for operand in reversed(node.operands)]


def resolve_name(typed: str, position: int, known: Collection[str]) -> Name:
    """The known name that was meant, in any letter case. Fields of open names stay as typed."""
    roots = [name.removesuffix(".*") for name in known]
    if typed in roots:
        return Name(typed)
    fields = typed.split(".")
    for name, root in zip(known, roots, strict=True):
        length = root.count(".") + 1
        head, beneath = ".".join(fields[:length]), fields[length:]
        if _folded(head) == _folded(root) and (name != root or not beneath):
            return Name(".".join([root, *beneath]))
    # The fields of an open name are no part of what was misspelt.
    is_open = any(name.endswith(".*") and name.count(".") == 1 for name in known)
    is_root_wrong = is_open and not any(root.startswith(f"{fields[0]}.") for root in roots)
    mend = suggestion(fields[0] if is_root_wrong else typed, sorted(roots))
    raise ExpressionError(f"unknown name {printable(typed, 60)!r}; {mend}", position)


def _folded(name: str) -> str:
    return name.lower().replace("-", "_")
