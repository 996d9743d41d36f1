"""The transformed parameters that a rewritten program does not print."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.posterior.formulas import Axis, Value, value_of
from bayeskit.rewrites.description import Formula

_BATCH = 100_000  # numbers, so that the steps of a formula stay in the processor's cache


def with_formulas(
    arrays: Mapping[str, NDArray[Any]], formulas: Sequence[Formula], data: Mapping[str, Any]
) -> dict[str, NDArray[Any]]:
    """`arrays` are (chain, draw, ...). A variable with no entries stays out, as in CmdStan."""
    found = dict(arrays)
    for formula in formulas:
        if size := int(data[formula.size]):
            found[formula.name] = _worked_out(formula, size, found, data)
    return found


def _worked_out(
    formula: Formula, size: int, arrays: Mapping[str, NDArray[Any]], data: Mapping[str, Any]
) -> NDArray[np.float64]:
    chains, draws = arrays["lp__"].shape
    result, step = np.empty((chains, draws, size)), max(_BATCH // (chains * size), 1)
    fixed = {**data, formula.counter: np.arange(1, size + 1)}
    for first in range(0, draws, step):
        part = slice(first, first + step)

        def lookup(name: str, part: slice = part) -> Value:
            array = np.asarray(fixed[name])[None, None] if name in fixed else arrays[name][:, part]
            return Value(array, (Axis("", None),) * (array.ndim - 2))

        result[:, part] = np.atleast_3d(value_of(formula.value, lookup).array)
    return result
