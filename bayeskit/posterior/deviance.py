"""The deviance and its information criterion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.posterior.result import Result


class Dic(NamedTuple):
    """The deviance information criterion: `dic` is `mean_deviance` plus `pd`."""

    mean_deviance: float
    pd: float
    dic: float


def deviance(result: Result) -> NDArray[np.float64]:
    """Minus twice the log likelihood of each draw."""
    log_lik = result.draws.arrays["log_lik"]
    return np.asarray(-2 * log_lik.sum(axis=tuple(range(2, log_lik.ndim))))


def dic_of(deviances: NDArray[np.float64]) -> Dic:
    mean, penalty = float(deviances.mean()), float(deviances.var(ddof=1) / 2)
    return Dic(mean, penalty, mean + penalty)
