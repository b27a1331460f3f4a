"""What every watch has, and how its `alert_on` becomes conditions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from kairos_core.alerts import Severity
from kairos_core.expressions import Expression, ExpressionError, parse_expression
from kairos_core.expressions.tree import Kind, Literal, Logic, Name, Node, walk
from kairos_core.settings.fields import (
    AnyCase,
    Duration,
    FullPath,
    OneOrMany,
    Section,
    at_most,
    bad_key,
)
from kairos_core.text import printable

MAX_PATHS = 200

Texts = Annotated[tuple[str, ...], OneOrMany, at_most(100)]
# A condition may hold a comma, in quotes.
_Conditions = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    at_most(100),
]


@dataclass(frozen=True)
class Variable:
    """A name that `alert_on` may use. Unless it is text, it is a `kairos_watch_` series too."""

    kind: Kind
    # The `type` of the alert that a condition on it raises.
    alert: str
    meaning: str
    # True where zero is the healthy value, so that the name alone is a condition.
    stands_alone: bool = False


@dataclass(frozen=True)
class Condition:
    alert: str
    expression: Expression

    def holds(self, values: Mapping[str, object]) -> bool | None:
        """None while a value that it needs is unknown. May raise `ExpressionError`."""
        return self.expression.holds(values) if self.expression.names <= values.keys() else None


class Watch(Section):
    # Where a condition uses several variables, the first of them here decides the alert's type.
    VARIABLES: ClassVar[Mapping[str, Variable]]
    SEVERITIES: ClassVar[Mapping[str, Severity]]
    DEFAULT_ALERT_ON: ClassVar[tuple[str, ...]]

    id: str = Field(min_length=1, max_length=100, description="Its name in alerts and metrics.")
    type: str
    alert_on: _Conditions = Field((), description="Conditions, each of which raises an alert.")
    interval: Duration = Field(600, ge=0.1, description="How often it looks.")
    timeout: Duration = Field(60, ge=0.1, le=86400, description="For each command or request.")
    severity: Annotated[Severity, AnyCase] | None = Field(
        None, description="In place of the severity that each of its alerts has."
    )
    cool_down: Duration | None = Field(None, description="Before you are told of it again.")
    tries: int = Field(
        3, ge=1, le=1000, description="Failed looks in a row before a fault that may pass counts."
    )
    retry_interval: Duration = Field(30, ge=0.1, description="The pause between those looks.")

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """Each side of an outermost `||` is a condition of its own, with its own alert."""
        return tuple(
            condition
            for text in self.alert_on or self.DEFAULT_ALERT_ON
            for condition in self.parse(text)
        )

    def uses(self, *names: str) -> bool:
        return any(not c.expression.names.isdisjoint(names) for c in self.conditions)

    @classmethod
    def parse(cls, text: str) -> Iterator[Condition]:
        root = parse_expression(text.strip(), cls.VARIABLES).root
        for side in root.operands if isinstance(root, Logic) and root.sign == "||" else [root]:
            expression = Expression(text, side)
            used = [v for name, v in cls.VARIABLES.items() if name in expression.names]
            if not used:
                raise ExpressionError(f"this tests nothing; use {', '.join(cls.VARIABLES)}")
            cls._check_kinds(expression)
            yield Condition(used[0].alert, expression)

    @classmethod
    def _check_kinds(cls, expression: Expression) -> None:
        """Refuses what would parse and then mean something else, such as `no_new_entries > 6`."""
        bare: list[Node] = [expression.root]
        for node, _ in walk(expression.root):
            bare += node.operands if isinstance(node, Logic) else ()
        for node in bare:
            if isinstance(node, Name) and not (found := cls.VARIABLES[node.dotted]).stands_alone:
                raise ExpressionError(f"compare {node.dotted} with {found.kind}")
        for comparison in expression.comparisons():
            for name, literal in (comparison.operands, comparison.operands[::-1]):
                if isinstance(name, Name) and isinstance(literal, Literal):
                    kind = cls.VARIABLES[name.dotted].kind
                    if kind is Kind.DURATION and literal.kind is not kind and literal.value != 0:
                        raise ExpressionError(f"{name.dotted} needs {kind}", literal.position)

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        for text in self.alert_on:
            try:
                list(self.parse(text))
            except ExpressionError as error:
                raise bad_key("alert_on", f"{printable(text, 80)!r}: {error}") from None
        return self


class PathWatch(Watch):
    path: FullPath | None = Field(None, description="What is watched.")
    paths: Annotated[tuple[FullPath, ...], OneOrMany, at_most(MAX_PATHS)] = Field(
        (), description="Several, each with alerts of its own."
    )

    @property
    def all_paths(self) -> list[Path]:
        return list(dict.fromkeys(filter(None, (self.path, *self.paths))))

    @model_validator(mode="after")
    def _check_paths(self) -> Self:
        if not self.all_paths:
            raise bad_key("path", "this is required; add `path` or `paths`")
        return self
