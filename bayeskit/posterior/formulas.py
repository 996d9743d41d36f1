"""Work out an expression such as `theta[south] - theta[west]` for every draw.

It is read by Stan's grammar and never run as code. Arithmetic is real, and entry by entry.
"""

import operator
import re
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from bayeskit.errors import ModelError, OptionError, UnknownNameError, listing, suggestion
from bayeskit.language.source import parse_source
from bayeskit.language.tree import Node

MAX_LENGTH = 10_000

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    **dict.fromkeys(["*", ".*"], operator.mul),
    **dict.fromkeys(["/", "./"], operator.truediv),
    **dict.fromkeys(["^", ".^"], np.power),
}
_TESTS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": np.logical_and,
    "||": np.logical_or,
}
_OF_NUMPY = "abs cbrt ceil cos exp expm1 floor log log10 log1p log2 sin sqrt square tan tanh"
# Each with its number of arguments.
_FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    **{name: (1, getattr(np, name)) for name in _OF_NUMPY.split()},
    **{name: (2, getattr(np, name)) for name in ("hypot", "pow")},
    **dict.fromkeys(["fmin", "min"], (2, np.minimum)),
    **dict.fromkeys(["fmax", "max"], (2, np.maximum)),
    "Phi": (1, special.ndtr),
    "inv": (1, np.reciprocal),
    "inv_Phi": (1, special.ndtri),
    "inv_logit": (1, special.expit),
    "inv_sqrt": (1, lambda x: x**-0.5),
    "lgamma": (1, special.gammaln),
    "log1m": (1, lambda x: np.log1p(-x)),
    "logit": (1, special.logit),
    "pi": (0, lambda: np.full((1, 1), np.pi)),
    "tgamma": (1, special.gamma),
}
_SUMMARIES: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("sum", "prod", "mean", "median", "min", "max")},
    "sd": partial(np.std, ddof=1),
    "variance": partial(np.var, ddof=1),
}
_INDEXED = re.compile(r"(?<![\w.])([A-Za-z]\w*(?:\.\d+)*)\s*\[")


class Axis(NamedTuple):
    size: str
    labels: list[str] | None


class Value(NamedTuple):
    """`array` is (chain, draw, ...), with ones there for data. A test gives 1, 0 or NaN."""

    array: NDArray[Any]
    axes: tuple[Axis, ...] = ()
    is_test: bool = False


Lookup = Callable[[str], Value]


def value_of(node: Node, lookup: Lookup) -> Value:
    with np.errstate(all="ignore"):
        return _Formula(lookup).of(node)


def evaluate(text: str, lookup: Lookup) -> Value:
    from bayeskit.language.parser import parse  # which imports lark

    if len(text) > MAX_LENGTH:
        raise OptionError(f"An expression has at most {MAX_LENGTH:,} characters. Use a function.")
    try:
        plain = _with_positions(text, lookup)
        if re.search(r"[;#]|//|/\*", plain):
            raise ModelError("It must be one expression, with no comment.")
        [model] = parse(parse_source(f"model {{ target += {plain}; }}", "it", folder=None)).parts
        return value_of(model.parts[0].parts[0], lookup)
    except (ModelError, RecursionError) as error:
        reason = str(error).splitlines()[-1] if isinstance(error, ModelError) else "It is too deep."
        reason = "It is not complete." if "';'" in reason or "semicolon" in reason else reason
        raise OptionError(
            f"Cannot read {text!r}. {reason} Write it as in Stan, such as 'exp(a) / b[1]', with "
            "^ for a power and && or || to join comparisons."
        ) from None


def _with_positions(text: str, lookup: Lookup) -> str:
    """Replace each label in brackets, which may be any text, with its position."""
    found = _INDEXED.search(text)
    if not found:
        return text
    before, rest, axes = text[: found.end()], text[found.end() :], lookup(found[1]).axes
    for axis in axes:
        spellings = {
            own: n
            for n, label in enumerate(axis.labels or (), 1)
            for own in (label, f'"{label}"', f"'{label}'")
        }
        ends = (end.start() for end in re.finditer(r"[,\]]", rest))
        labelled = [end for end in ends if rest[:end].strip() in spellings]
        plain = re.match(r"[^,\[\]]*(?=[,\]])", rest)
        if labelled:
            index, end = str(spellings[rest[: labelled[-1]].strip()]), labelled[-1]
        elif plain:
            index, end = plain[0], plain.end()
            _check_unlabelled(found[1], index.strip(), axis, lookup)
        else:
            break
        before, rest = before + index + rest[end], rest[end + 1 :]
        if before.endswith("]"):
            break
    return before + _with_positions(rest, lookup)


def _check_unlabelled(name: str, index: str, axis: Axis, lookup: Lookup) -> None:
    """Labels that are numbers leave no room for positions: theta[3] would be ambiguous."""
    if not axis.labels or index in ("", ":"):
        return
    if re.fullmatch(r"[\d\s:{}]+", index) and not any(map(str.isdigit, axis.labels)):
        return
    try:
        lookup(index)
    except UnknownNameError:
        hint = suggestion(index, axis.labels) or f" It has {listing(axis.labels)}."
        raise UnknownNameError(f"The fit has no {name}[{index}].{hint}") from None


class _Formula:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup

    def of(self, node: Node) -> Value:
        match node:
            case Node("int" | "real", text):
                return Value(np.full((1, 1), float(text)))
            case Node("name", name):
                return self._lookup(name)
            case Node("member", number, (Node("name", name),)):
                return self._lookup(name + number)
            case Node("index", _, (container, *indices)):
                return self._indexed(self.of(container), indices)
            case Node("unary", sign, (part,)):
                zero = Value(np.zeros((1, 1)))
                return self._joined("==" if sign == "!" else sign, zero, self.of(part))
            case Node("operation", operators, (first, *others)):
                signs = operators.split()
                if len(signs) > 1 and signs[0][0] in "<>=!":
                    raise OptionError("Write one comparison at a time, as in '0 < mu && mu < 1'.")
                pairs = zip(signs, map(self.of, others), strict=True)
                return reduce(
                    lambda left, pair: self._joined(pair[0], left, pair[1]), pairs, self.of(first)
                )
            case Node("choice", _, parts):
                return _entry_by_entry(_chosen, *map(self.of, parts))
            case Node("call", name, parts):
                return self._called(name, [self.of(part) for part in parts])
        raise ModelError("It has a part that is not a number, a variable or a function of them.")

    def _joined(self, sign: str, left: Value, right: Value) -> Value:
        if sign in _ARITHMETIC:
            return _entry_by_entry(_ARITHMETIC[sign], left, right)
        if sign not in _TESTS:
            raise ModelError(f"There is no operator {sign} for real numbers.")

        def test(one: Any, other: Any) -> Any:
            return np.where(np.isnan(one) | np.isnan(other), np.nan, _TESTS[sign](one, other))

        return _entry_by_entry(test, left, right)._replace(is_test=True)

    def _called(self, name: str, values: list[Value]) -> Value:
        if name in _SUMMARIES and len(values) == 1:
            array = values[0].array
            return Value(_SUMMARIES[name](array.reshape(*array.shape[:2], -1), axis=2))
        count, function = _FUNCTIONS.get(name, (None, None))
        if function is None or count != len(values):
            known = sorted(_FUNCTIONS.keys() | _SUMMARIES.keys())
            raise OptionError(
                f"There is no function {name} of {len(values)} arguments. The functions are "
                f"{listing(known, 60)}; for others, pass a Python function to derive."
            )
        return _entry_by_entry(function, *values)

    def _indexed(self, value: Value, indices: list[Node]) -> Value:
        if len(indices) > len(value.axes):
            raise OptionError(
                f"{len(indices)} indices are given for a variable that has {len(value.axes)}."
            )
        array, axes = value.array, list(value.axes)
        for place, index in reversed(list(enumerate(indices))):
            length = array.shape[2 + place]
            positions, picked = self._positions(index, length)
            if np.any((positions < 1) | (positions > length) | (positions % 1 != 0)):
                raise OptionError(
                    f"An index must be a label, or a whole number from 1 to {length}."
                )
            array = array.take(positions.astype(int) - 1, axis=2 + place)
            size, labels = axes[place]
            if picked is None and not np.array_equal(positions, np.arange(1, length + 1)):
                names = [labels[int(n) - 1] if labels else f"{n:.0f}" for n in positions]
                picked = (Axis(f"{size}[{','.join(names)}]", names),)
            axes[place : place + 1] = axes[place : place + 1] if picked is None else picked
        return Value(array, tuple(axes), value.is_test)

    def _positions(self, index: Node, length: int) -> tuple[NDArray[Any], tuple[Axis, ...] | None]:
        """With the axes that take this one's place, or None if these are some of its entries."""
        if index.kind in ("empty", "range"):
            ends = zip(index.parts or (index, index), (1, length), strict=True)
            first, last = (
                self._positions(end, length)[0].item() if end else own for end, own in ends
            )
            return np.arange(first, last + 1), None
        value = self.of(index)
        if value.array.shape[:2] != (1, 1):
            raise OptionError("An index must be a label, a number or data: the same in each draw.")
        return value.array[0, 0], value.axes


def _chosen(condition: Any, if_true: Any, if_false: Any) -> Any:
    return np.where(np.isnan(condition), np.nan, np.where(condition, if_true, if_false))


def _entry_by_entry(function: Callable[..., Any], *values: Value) -> Value:
    several = [own for own in values if own.axes]
    axes = max((own.axes for own in several), key=_count_labelled, default=())
    for own in several:
        pairs = zip(own.axes, axes, strict=False)
        is_crossed = any(
            a.labels and b.labels and a.labels != b.labels and "[" not in a.size + b.size
            for a, b in pairs
        )
        if own.array.shape[2:] != several[0].array.shape[2:] or is_crossed:
            raise OptionError(
                "Arithmetic goes entry by entry, so variables must have the same sizes and labels, "
                "or be single numbers. Pick entries, as in a[1], or pass a function to derive."
            )
    arrays = (
        own.array if own.axes else own.array.reshape(*own.array.shape, *[1] * len(axes))
        for own in values
    )
    return Value(function(*(np.asarray(own, float) for own in arrays)), axes)


def _count_labelled(axes: tuple[Axis, ...]) -> int:
    return sum(bool(own.labels) for own in axes)


def labelled_axes(
    dims: list[str], shape: tuple[int, ...], labels: Mapping[str, list[str]]
) -> tuple[Axis, ...]:
    pairs = zip(dims or [""] * len(shape), shape, strict=True)
    return tuple(
        Axis(dim, labels[dim] if len(labels.get(dim, ())) == n else None) for dim, n in pairs
    )
