"""Which quantities are scales, whose funnels show only on a log axis."""

from typing import Any

from numpy.typing import NDArray

from bayeskit.language.expressions import evaluate
from bayeskit.posterior.result import Result

_WIDE_RANGE = 100  # the largest draw over the smallest


def is_scale(result: Result, name: str, draws: NDArray[Any]) -> bool:
    """Declared positive, and no probability; or positive and spread over orders of magnitude."""
    if draws.dtype.kind != "f" or not 0 < draws.min() < draws.max() < float("inf"):
        return False
    variable = result.program.outputs.get(name.partition("[")[0])
    if variable and variable.lower:
        return str(variable.upper) != "1" and evaluate(variable.lower, {}) == 0
    return bool(draws.max() > max(1, _WIDE_RANGE * draws.min()))
