"""The deviance and its information criterion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Dic(NamedTuple):
    """The deviance information criterion, as `Fit.dic` returns it.

    Attributes
    ----------
    mean_deviance
        The posterior mean of minus twice the log likelihood.
    pd
        The effective number of parameters.
    dic
        Their sum. Lower is better.

    Examples
    --------
    >>> found = bk.fit("rate", {"k": 5, "n": 10}).dic()
    >>> found.dic == found.mean_deviance + found.pd
    True
    """

    mean_deviance: float
    pd: float
    dic: float


def dic_of(deviances: NDArray[np.float64]) -> Dic:
    """As in R2jags, pD is half the variance within each chain, averaged over the chains."""
    mean = float(deviances.mean())
    penalty = float(deviances.var(axis=1, ddof=1).mean() / 2)
    return Dic(mean, penalty, mean + penalty)
