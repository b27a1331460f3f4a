"""From text to a tree."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache

from lark import Lark, Token, Transformer_NonRecursive, v_args
from lark.exceptions import UnexpectedInput, UnexpectedToken, VisitError

from kairos_core.expressions.tree import (
    Comparison,
    ExpressionError,
    Kind,
    Literal,
    Logic,
    Name,
    Node,
    resolve_name,
    walk,
)
from kairos_core.text import printable
from kairos_core.units import parse_duration, parse_size

MAX_DEPTH = 32

GRAMMAR = r"""
?either: both (_OR both)*
?both: negated (_AND negated)*
?negated: _NOT negated -> negation
        | comparison
?comparison: value (SIGN value)?
?value: QUANTITY -> quantity
      | TEXT -> text
      | FLAG -> flag
      | NAME -> name
      | "(" either ")"

_OR.2: /\|\||or(?![\w.-])/i
_AND.2: /&&|and(?![\w.-])/i
_NOT.2: /!(?!=)|not(?![\w.-])/i
SIGN.2: /[=!<>]=|[<>]|contains(?![\w.-])/i
FLAG.2: /(true|false)(?![\w.-])/i
QUANTITY: /-?\.?\d[\w.]*(\s+(?!(and|or|contains)\b)\w[\w.]*)*/i
TEXT: /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/s
NAME: /[^\W\d][\w-]*(\.[\w-]+)*/

%ignore /\s+/
"""

_MENDS = {
    "=": "compare with ==",
    "&": "write && for and",
    "|": "write || for or",
    "$": "write a name here without ${...}",
    ",": "write numbers without commas, and join conditions with && or ||",
    "%": "write the number without %",
    **dict.fromkeys("\"'", "this quote is never closed"),
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "use straight quotes"),
}
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", '"': '"', "'": "'"}


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="either", parser="lalr", lexer="basic")


def parse(text: str, known: Collection[str]) -> Node:
    try:
        root = _Builder(known).transform(_parser().parse(text))
    except UnexpectedInput as error:
        raise _explain(error, text) from None
    except VisitError as error:
        raise error.orig_exc from None
    if any(depth > MAX_DEPTH for _, depth in walk(root)):
        raise ExpressionError(f"nested deeper than the limit of {MAX_DEPTH}")
    _refuse_lone_values(root)
    return root


def _refuse_lone_values(node: Node) -> None:
    """`job == "a" || "b"` would always hold, as would a whole condition in two pairs of quotes."""
    if isinstance(node, Literal) and node.kind is not Kind.FLAG:
        mend = "compare it with a name, like a == 1 || a == 2"
        raise ExpressionError(f"a value alone tests nothing; {mend}", node.position)
    for operand in node.operands if isinstance(node, Logic) else ():
        _refuse_lone_values(operand)


def _explain(error: UnexpectedInput, text: str) -> ExpressionError:
    start = error.pos_in_stream or 0
    if not isinstance(error, UnexpectedToken):
        mend = _MENDS.get(text[start], "put text in quotes")
        return ExpressionError(f"unexpected {text[start]!r}; {mend}", start + 1)
    wants_value = "NAME" in error.expected
    if error.token.type == "$END":
        missing = "a name or a value" if wants_value else "a closing )"
        return ExpressionError(f"{missing} is missing", len(text.rstrip()) + 1)
    expected = "a name or a value" if wants_value else "&&, || or a single comparison"
    found = printable(error.token, 40)
    return ExpressionError(f"unexpected {found!r}; expected {expected}", start + 1)


def _position(token: Token) -> int:
    return (token.start_pos or 0) + 1


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, Node]):
    def __init__(self, known: Collection[str]) -> None:
        super().__init__()
        self._known = known

    def either(self, *operands: Node) -> Logic:
        return Logic("||", operands)

    def both(self, *operands: Node) -> Logic:
        return Logic("&&", operands)

    def negation(self, operand: Node) -> Logic:
        return Logic("!", (operand,))

    def comparison(self, left: Node, sign: Token, right: Node) -> Comparison:
        comparison = Comparison(sign.lower(), (left, right), _position(sign))
        for operand in comparison.operands:
            # `count > 'many'` can never work, and is better found now than at three at night.
            if isinstance(operand, Literal):
                Comparison(comparison.sign, (operand, operand), operand.position).evaluate({})
        return comparison

    def name(self, token: Token) -> Name:
        return resolve_name(str(token), _position(token), self._known)

    def flag(self, token: Token) -> Literal:
        return Literal(token.lower() == "true", Kind.FLAG, _position(token))

    def text(self, token: Token) -> Literal:
        text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), token[1:-1])
        return Literal(text, Kind.TEXT, _position(token))

    def quantity(self, token: Token) -> Literal:
        if number := re.fullmatch(r"([-.\d]+)\s*M", token):
            choice = f"write {number[1]}MB or {number[1]}min"
            raise ExpressionError(f"M could be megabytes or minutes; {choice}", _position(token))
        sign = -1 if token.startswith("-") else 1
        for kind, read in (
            (Kind.NUMBER, int),
            (Kind.NUMBER, float),
            (Kind.DURATION, parse_duration),
            (Kind.SIZE, parse_size),
        ):
            with suppress(ValueError):
                return Literal(sign * read(token.removeprefix("-")), kind, _position(token))
        raise ExpressionError(
            f"{printable(token, 40)!r} is no number, duration or size; write 3, 6h or 2GB",
            _position(token),
        )
