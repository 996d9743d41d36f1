"""The Bayes factor against a point value, by the ratio of Savage and Dickey."""

import math
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np

from bayeskit.errors import ModelError, OptionError, SamplingError
from bayeskit.language.expressions import evaluate
from bayeskit.posterior.result import Result


class BayesFactor(NamedTuple):
    """The evidence for a free parameter over one value of it, as `Fit.bayes_factor` returns it.

    Attributes
    ----------
    bf10
        The prior density at the value over the posterior density. Above 1 speaks against the value.
    mcse
        Its Monte Carlo standard error.
    bf01
        Its inverse.

    Examples
    --------
    >>> bk.fit("rate", {"k": 5, "n": 10}).bayes_factor("theta", 0.5).bf10 < 1
    True
    """

    bf10: float
    mcse: float

    @property
    def bf01(self) -> float:
        return 1 / self.bf10


def bayes_factor(
    result: Result, parameter: str, value: float, prior: Callable[[], Result]
) -> BayesFactor:
    from bayeskit.posterior.point_density import NoEstimateError, log_density_at

    if result.is_prior or result.record.is_approximate:
        raise ModelError("A Bayes factor needs draws of the posterior itself. Use bayeskit.fit.")
    names = result.draws.select(parameter).names
    if len(names) != 1:
        raise OptionError(f"{parameter} has several elements. Name one, such as {names[0]}.")
    bounds = _bounds(result, parameter)
    if not isinstance(value, Real) or not bounds[0] <= value <= bounds[1]:
        raise OptionError(
            f"value is {value!r}, but {parameter} lies from {bounds[0]:g} to {bounds[1]:g}."
        )
    found = []
    for kind, own in (("prior", prior()), ("posterior", result)):
        try:
            found.append(log_density_at(own.draws.array(names[0]).astype(float), value, bounds))
        except NoEstimateError as error:
            raise SamplingError(
                f"The {kind} draws of {parameter} {error}, so they give no estimate of the density "
                f"at {value:g}, and no Bayes factor. More draws may; or use probability() for an "
                "interval, or compare() with a program that fixes the value."
            ) from None
    ratio = math.exp(found[0].value - found[1].value)
    return BayesFactor(ratio, ratio * math.hypot(found[0].error, found[1].error))


def _bounds(result: Result, parameter: str) -> tuple[float, float]:
    [(name, _)] = result.draws.locate(parameter)
    variable = result.program.outputs.get(name)
    if variable and variable.element == "simplex":
        return 0, 1
    written = (variable.lower, variable.upper) if variable else (None, None)
    lower, upper = (evaluate(own, result.data.values) for own in written)
    return (
        float(lower) if np.isscalar(lower) else -np.inf,  # type: ignore[arg-type]
        float(upper) if np.isscalar(upper) else np.inf,  # type: ignore[arg-type]
    )
