"""Whether `log_lik` is a density of the outcome itself, or of a function of it such as its log.

The steps that lead to `log_lik` are run on single numbers: the outcome takes each value of a grid,
and every other variable an arbitrary one. A call of a density yields only the amount by which it
is off, which is minus the log slope of its first argument. A Jacobian that the program adds
cancels that, and then nothing is left.
"""

import operator
from collections.abc import Callable
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import special

from bayeskit.language import functions
from bayeskit.language.flow import Step, assigned
from bayeskit.language.program import Program
from bayeskit.language.roles import Roles
from bayeskit.language.scoring import LOG_LIK
from bayeskit.language.tree import Node

_HALF = np.geomspace(1e-6, 1e4, 1500)
_GRID = np.concatenate([-_HALF[::-1], _HALF])
_STEP = 1e-5 * np.abs(_GRID)
_PRECISE = (np.abs(_GRID) > 0.05) & (np.abs(_GRID) < 5)  # where a difference gives the slope well
_TOLERANCE = 1e-4
_LOOP_VALUE = 1000  # stands for any pass, far from an index that is written as a number

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(["*", ".*"], operator.mul),
    **dict.fromkeys(["/", "./"], np.divide),
    **dict.fromkeys(["^", ".^"], np.power),
    "+": operator.add,
    "-": operator.sub,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("abs", "cbrt", "exp", "expm1", "sqrt", "square")},
    **{name: getattr(np, name) for name in ("log", "log10", "log1p", "log2", "floor", "ceil")},
    "asinh": np.arcsinh,
    "atanh": np.arctanh,
    "asin": np.arcsin,
    "hypot": np.hypot,
    "inv": np.reciprocal,
    "inv_sqrt": lambda x: x**-0.5,
    "inv_logit": special.expit,
    "lgamma": special.gammaln,
    "log1m": lambda x: np.log1p(-x),
    "logit": special.logit,
    "log_mix": lambda p, a, b: np.logaddexp(np.log(p) + a, np.log1p(-p) + b),
    "log_sum_exp": lambda a, b=-np.inf: np.logaddexp(a, b),
    "pi": lambda: np.pi,
    "pow": np.power,
}
_PASSING_ON = functions.CONVERSIONS | functions.SELECTIONS | {"rep_vector", "rep_array"}
_SUMMARIES = functions.SIZES | {"mean", "sd", "variance", "min", "max", "quantile"}


class Scale:
    """Two programs can be compared if their scales are equal."""

    def __init__(self, offsets: NDArray[np.float64] | None) -> None:
        self._offsets = offsets  # None if they rest on parameters, or are not known

    @property
    def is_own(self) -> bool:
        """Whether this is the scale of the outcome as it is given."""
        return self._offsets is not None and _is_zero(self._offsets)

    def matches(self, other: "Scale") -> bool:
        if self._offsets is None or other._offsets is None:
            return False
        return _is_zero(self._offsets - other._offsets)


OWN_SCALE = Scale(np.zeros(1))


def scale_of(program: Program, outcomes: list[str]) -> Scale:
    with np.errstate(all="ignore"):
        run, again = (_Run(program, outcomes, salt) for salt in ("one", "other"))
        if not run.variates:
            is_discrete = all(program.data[name].base == "int" for name in outcomes)
            return Scale(np.zeros(1) if is_discrete or _has_area_one(run.log_lik) else None)
        offsets, other = run.log_lik[_PRECISE], again.log_lik[_PRECISE]
        if not run.slopes:  # as in y > 0: the observations are those values
            varying = [own[_PRECISE] for own in run.variates if np.ptp(own) > 0]
            return Scale(1 + varying[0] if varying else np.zeros(1))
        rests_on_parameters = not _is_zero(offsets - other)
        # A term that is the same for all outcomes is then a weight, as in a mixture.
        is_shift = all(_is_zero(slope) for slope in run.slopes)
        has_fixed_slopes = all(map(_is_zero, np.subtract(run.slopes, again.slopes)))
        is_level = _is_zero(offsets - np.median(offsets[np.isfinite(offsets)]))
        if is_level and (is_shift or (rests_on_parameters and has_fixed_slopes)):
            return Scale(np.zeros(1))
        return Scale(None if rests_on_parameters else offsets)


def _is_zero(values: NDArray[np.float64]) -> bool:
    """Where they are defined, which must be somewhere."""
    defined = values[np.isfinite(values)]
    return bool(defined.size and np.abs(defined).max() < _TOLERANCE)


def _has_area_one(log_density: NDArray[np.float64]) -> bool:
    """For a density that is written out: over all numbers, or over the positive ones."""
    density = np.nan_to_num(np.exp(log_density))
    areas = (np.trapezoid(density[part], _GRID[part]) for part in (slice(None), _GRID > 0))
    return any(abs(area - 1) < 0.01 for area in areas)


class _Run:
    """Each value is a number, or has three rows: below, at and above each point of the grid."""

    def __init__(self, program: Program, outcomes: list[str], salt: str) -> None:
        self.variates: list[NDArray[np.float64]] = []
        self.slopes: list[NDArray[np.float64]] = []  # their logarithms, where they are not flat
        self._roles = Roles(program.flow, program.sizes)
        self._values: dict[str, Any] = {
            name: _arbitrary(name + salt) for name in program.parameters
        }
        self._values |= dict.fromkeys(outcomes, np.array([_GRID - _STEP, _GRID, _GRID + _STEP]))
        wanted = {own.text for own in program.flow.behind(LOG_LIK) if own.kind == "name"}
        for step in program.flow.steps:
            if step.kind == "assign" and wanted.intersection(assigned(step.target)):
                self._assign(step)
        self.log_lik = _rows(self._values.get("log_lik", np.nan))[1]

    def _assign(self, step: Step) -> None:
        entries = (own for own in step.value.walk() if self._is_entry_of_outcome(own))
        self._latest = max(map(_position, entries), default=0)
        value = self._value(step.value)
        for name in assigned(step.target):
            is_update = any(own.text == name for own in step.value.find("name"))
            is_rival = name in self._values and not is_update and self._roles.densities(step.value)
            self._values[name] = _further_off(value, self._values[name]) if is_rival else value

    def _is_entry_of_outcome(self, node: Node) -> bool:
        is_part = node.kind == "index" or (node.kind == "call" and node.text in ("head", "tail"))
        return is_part and np.ndim(self._values.get(node.parts[0].text, 0)) > 0

    def _value(self, node: Node) -> Any:
        match node:
            case Node("int" | "real", text):
                return np.float64(text)
            case Node("name", name):
                return self._values.get(name, _arbitrary(name))
            case _ if self._is_entry_of_outcome(node) and self._is_lag(node):
                return _arbitrary(f"lag {_position(node)}")
            case Node("index" | "transpose" | "member" | "array" | "row", _, (first, *_)):
                return self._value(first)
            case Node("unary", sign, (operand,)):
                return -self._value(operand) if sign == "-" else self._value(operand)
            case Node("choice", _, (_, if_true, if_false)):
                return _further_off(self._value(if_true), self._value(if_false))
            case Node("operation", symbols, (first, *others)):
                value = self._value(first)
                for symbol, operand in zip(symbols.split(), others, strict=True):
                    value = _apply(symbol, _OPERATORS, [value, self._value(operand)])
                return value
            case Node("own_call", name, (result, *arguments)):
                is_written_out = functions.is_density(name) and not self._roles.densities(result)
                return self._density(name, arguments[0]) if is_written_out else self._value(result)
            case Node("call", name, (variate, *_)) if functions.is_density(name):
                return self._density(name, variate)
            case Node("call", name, arguments):
                return self._call(name, [self._value(argument) for argument in arguments])
        return _arbitrary(node.kind)

    def _is_lag(self, entry: Node) -> bool:
        position = _position(entry)
        return position < self._latest or _LOOP_VALUE / 2 < position < _LOOP_VALUE

    def _call(self, name: str, values: list[Any]) -> Any:
        if name in _PASSING_ON or name in ("sum", "append_row", "append_array"):
            return next((value for value in values if np.ndim(value)), values[0])
        if name in _SUMMARIES:
            return _arbitrary(f"{name} {[np.nansum(_rows(own)[1, _PRECISE]) for own in values]}")
        return _apply(name, _FUNCTIONS, values)

    def _density(self, name: str, variate: Node) -> Any:
        below, middle, above = _rows(self._value(variate))
        self.variates.append(middle)
        slope = np.log(np.abs(above - below) / (2 * _STEP))
        if not np.isfinite(slope[_PRECISE]).any():
            return np.float64(0)
        self.slopes.append(slope[_PRECISE])
        is_tail = functions.family(name)[1].endswith("cdf")  # a probability has no scale
        return np.float64(0) if is_tail else _rows(-slope)


def _apply(name: str, known: dict[str, Callable[..., Any]], values: list[Any]) -> Any:
    try:
        return np.asarray(known[name](*values), float)
    except (KeyError, TypeError):  # then any curve of its own will do
        return _arbitrary(name) * np.exp(np.arctan(sum(values)))


def _position(entry: Node) -> int:
    """Where an index such as `t - 1` points, to tell an observation from those before it."""
    if entry.kind == "call":
        return _LOOP_VALUE + (entry.text == "tail")
    index = entry.parts[1]
    if index.kind == "range":
        first = index.parts[0]
        return _LOOP_VALUE + (int(first.text) if first.kind == "int" else 1)
    if index.kind == "int":
        return int(index.text)
    if index.kind == "operation" and index.text in ("+", "-"):
        shift = index.parts[1]
        distance = int(shift.text) if shift.kind == "int" else 1
        return _LOOP_VALUE + (distance if index.text == "+" else -distance)
    return _LOOP_VALUE


def _further_off(one: Any, other: Any) -> Any:
    """Of two branches, the one that could make the scale differ."""

    def badness(value: Any) -> tuple[bool, float]:
        defined = _rows(value)[1, _PRECISE]
        defined = defined[np.isfinite(defined)]
        return not _is_zero(defined - defined[:1]), float(np.abs(defined).sum())

    return max(one, other, key=badness)


def _rows(value: Any) -> NDArray[np.float64]:
    return np.broadcast_to(value, (3, len(_GRID)))


def _arbitrary(name: str) -> np.float64:
    """A number between 0.2 and 0.8, so that it can be a scale or a probability."""
    return np.float64(0.2 + 0.6 * crc32(name.encode()) / 2**32)
