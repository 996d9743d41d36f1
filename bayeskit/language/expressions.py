"""The values of sizes and bounds, where they are simple enough to be sure of."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeskit.language.tree import Node


@dataclass(frozen=True)
class Expression:
    """A size or a bound. `text` has no spaces, and `names` are the variables in it."""

    text: str
    node: Node

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> set[str]:
        return {name.text for name in self.node.find("name")}


def named(variable: str) -> Expression:
    return Expression(variable, Node("name", variable))


def _divide(left: Any, right: Any) -> Any:
    whole = isinstance(left, int) and isinstance(right, int)
    return int(left / right) if whole else left / right  # Stan's integers truncate


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "||": lambda left, right: bool(left or right),
    "&&": lambda left, right: bool(left and right),
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: int(math.fmod(left, right)),
    "%/%": _divide,
}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "!": operator.not_,
}
# Only functions whose result cannot differ from Stan's, even in the last digit.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": lambda *values: np.min(values),
    "max": lambda *values: np.max(values),
    "sum": lambda *values: np.sum(values[0].astype(np.int64, casting="safe")),
    "num_elements": lambda *values: values[0].size,
    "pi": lambda: math.pi,
    "positive_infinity": lambda: math.inf,
    "negative_infinity": lambda: -math.inf,
}


def evaluate(expression: Expression | None, values: Mapping[str, Any]) -> Any:
    """Return a number or an array, or None if the expression must be left to Stan."""
    if expression is None:
        return None
    try:
        return _plain(_value(expression.node, values))
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, RecursionError):
        return None


def solve(size: Expression, length: int, values: Mapping[str, Any]) -> tuple[str, int] | None:
    """Find the one unknown of a size such as `N`, `T - 1` or `2 * K` from a found length."""
    unknown = [name.text for name in size.node.find("name") if name.text not in values]
    if len(unknown) != 1 or not all(map(_is_linear, size.node.walk())):
        return None
    at_zero, at_one = (evaluate(size, {**values, unknown[0]: guess}) for guess in (0, 1))
    if not isinstance(at_zero, int) or at_one == at_zero:
        return None
    value, remainder = divmod(length - at_zero, at_one - at_zero)
    return None if remainder else (unknown[0], value)


def _is_linear(node: Node) -> bool:
    if node.kind in ("operation", "unary"):
        return set(node.text.split()) <= {"+", "-", "*"}
    return node.kind in ("name", "int")


def _value(node: Node, values: Mapping[str, Any]) -> Any:
    parts = [_plain(_value(part, values)) for part in node.parts]
    match node.kind:
        case "int":
            return int(node.text)
        case "real":
            return float(node.text)
        case "name":
            return values[node.text]
        case "call":
            return _FUNCTIONS[node.text](*parts)
        case "unary":
            return _UNARY[node.text](parts[0])
        case "choice":
            condition, if_true, if_false = parts
            chosen = if_true if condition else if_false
            return chosen if type(if_true) is type(if_false) else chosen * 1.0
        case "operation" if not any(map(np.ndim, parts)):  # matrix algebra is left to Stan
            value = parts[0]
            for symbol, operand in zip(node.text.split(), parts[1:], strict=True):
                value = _plain(_BINARY[symbol](value, operand))
            return value
        case "index" if all(isinstance(index, int) and index >= 1 for index in parts[1:]):
            return parts[0][tuple(index - 1 for index in parts[1:])]
    raise ValueError(node.kind)


def _plain(value: Any) -> Any:
    """Python's own numbers, so that a type tells Stan's int from its real."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError("only real numbers are followed")
    if array.ndim:
        return array
    return float(array) if array.dtype.kind == "f" else int(array)
