"""The values of sizes and bounds, where they are simple enough to be sure of."""

import math
import operator
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

Expression = tuple[str, ...]


def _divide(left: Any, right: Any) -> Any:
    whole = isinstance(left, int) and isinstance(right, int)
    return int(left / right) if whole else left / right  # Stan's integers truncate


_BINARY: dict[str, tuple[int, Callable[[Any, Any], Any]]] = {
    "||": (1, lambda left, right: bool(left or right)),
    "&&": (2, lambda left, right: bool(left and right)),
    "==": (3, operator.eq),
    "!=": (3, operator.ne),
    "<": (4, operator.lt),
    "<=": (4, operator.le),
    ">": (4, operator.gt),
    ">=": (4, operator.ge),
    "+": (5, operator.add),
    "-": (5, operator.sub),
    "*": (6, operator.mul),
    "/": (6, _divide),
    "%": (6, lambda left, right: int(math.fmod(left, right))),
    "%/%": (7, _divide),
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
    tokens = deque([*expression, ""])
    try:
        value = _ternary(tokens, values)
    except (LookupError, ValueError, TypeError, AttributeError, ArithmeticError, RecursionError):
        return None
    return value if list(tokens) == [""] else None


def solve(size: Expression, length: int, values: Mapping[str, Any]) -> tuple[str, int] | None:
    """Find the one unknown of a size such as `N`, `T - 1` or `2 * K` from a found length."""
    unknown = [token for token in size if token.isidentifier() and token not in values]
    if len(unknown) != 1 or not all(t.isidentifier() or t.isdigit() or t in "+-*()" for t in size):
        return None
    at_zero, at_one = (evaluate(size, {**values, unknown[0]: guess}) for guess in (0, 1))
    if not isinstance(at_zero, int) or at_one == at_zero:
        return None
    value, remainder = divmod(length - at_zero, at_one - at_zero)
    return None if remainder else (unknown[0], value)


def _ternary(tokens: deque[str], values: Mapping[str, Any]) -> Any:
    condition = _binary(tokens, values, 1)
    if not _take(tokens, "?"):
        return condition
    if_true = _ternary(tokens, values)
    _expect(tokens, ":")
    if_false = _ternary(tokens, values)
    chosen = if_true if condition else if_false
    return chosen if type(if_true) is type(if_false) else chosen * 1.0


def _binary(tokens: deque[str], values: Mapping[str, Any], weakest: int) -> Any:
    left = _operand(tokens, values)
    while tokens[0] in _BINARY and _BINARY[tokens[0]][0] >= weakest:
        strength, apply = _BINARY[tokens.popleft()]
        right = _binary(tokens, values, strength + 1)
        if np.ndim(left) or np.ndim(right):
            raise TypeError("matrix algebra is left to Stan")
        left = _plain(apply(left, right))
    return left


def _operand(tokens: deque[str], values: Mapping[str, Any]) -> Any:
    token = tokens.popleft()
    if token in _UNARY:
        return _plain(_UNARY[token](_operand(tokens, values)))
    if token == "(":
        [value] = _arguments(tokens, values, ")")
    elif not token.isidentifier():
        value = int(token) if token.replace("_", "").isdigit() else float(token)
    elif _take(tokens, "("):
        value = _FUNCTIONS[token](*_arguments(tokens, values, ")"))
    else:
        value = values[token]
    while _take(tokens, "["):
        for index in _arguments(tokens, values, "]"):
            if not isinstance(index, int) or index < 1:
                raise IndexError(index)
            value = value[index - 1]
    return _plain(value)


def _arguments(tokens: deque[str], values: Mapping[str, Any], closer: str) -> list[Any]:
    arguments: list[Any] = []
    while not _take(tokens, closer):
        if arguments:
            _expect(tokens, ",")
        arguments.append(_ternary(tokens, values))
    return arguments


def _plain(value: Any) -> Any:
    """Python's own numbers, so that a type tells Stan's int from its real."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError("only real numbers are followed")
    if array.ndim:
        return array
    return float(array) if array.dtype.kind == "f" else int(array)


def _take(tokens: deque[str], token: str) -> bool:
    return tokens[0] == token and bool(tokens.popleft())


def _expect(tokens: deque[str], token: str) -> None:
    if not _take(tokens, token):
        raise ValueError(token)
