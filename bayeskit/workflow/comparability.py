"""Whether fits score the same observations on the same scale, so that they can be compared."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.errors import DataError, listing
from bayeskit.language.scales import scale_of
from bayeskit.language.scoring import scoring
from bayeskit.posterior.observations import log_likelihood, outcome_of
from bayeskit.posterior.result import Result


class _Scored:
    def __init__(self, name: str, result: Result) -> None:
        self.name, self._result = name, result
        self.names = scoring(result.program)
        if not self.names.outcomes:
            raise DataError(
                f"Cannot tell which data {name} scores, so it cannot be compared. In log_lik, "
                "write the observation as y[i] in normal_lpdf(y[i] | ...)."
            )
        log_lik = log_likelihood(result)
        self.count, self.shape = log_lik.entries.size, log_lik.entries.shape
        # A matrix can be flattened by rows or by columns.
        is_flat = all(outcome.values.ndim == 1 for outcome in log_lik.outcomes)
        self.has_known_order = is_flat or log_lik.matched is not None
        self.scale = scale_of(result.program, self.names.outcomes)

    def values(self, names: list[str]) -> NDArray[Any]:
        return np.concatenate([np.ravel(self._values(name)) for name in names])

    def _values(self, name: str) -> Any:
        data, outcome = self._result.data.values, outcome_of(self._result, name)
        if name in self.names.picked_by:
            return data[name].take(data[self.names.picked_by[name]] - 1, axis=0, mode="clip")
        return outcome.observed if outcome else repr(data[name])


def check_comparable(fits: Mapping[str, Result]) -> None:
    for a, b in combinations([_Scored(name, result) for name, result in fits.items()], 2):
        if a.count != b.count:
            raise DataError(
                f"{a.name} was fitted to {a.count:,} observations and {b.name} to {b.count:,}. "
                "Fit both to the same ones."
            )
        censoring = [name for name in a.names.censoring if name in b.names.censoring]
        for one, other in (
            (a.names.outcomes, b.names.outcomes),
            (a.names.trials, b.names.trials),
            (censoring, censoring),
        ):
            if one and other and not np.array_equal(a.values(one), b.values(other)):
                raise DataError(
                    f"{a.name} and {b.name} were fitted to different observations, or to the same "
                    "in another order or on another scale. Fit both to the same ones."
                )
        if a.shape != b.shape and not (a.has_known_order and b.has_known_order):
            raise DataError(
                f"log_lik has the shape {a.shape} in {a.name} and {b.shape} in {b.name}, so its "
                "entries cannot be paired. Give it the shape of the outcome in both."
            )
        if not a.scale.matches(b.scale):
            odd = b if a.scale.is_own else a
            raise DataError(
                f"{a.name} and {b.name} score the outcome on different scales: the log_lik of "
                f"{odd.name} is not a density of {listing(odd.names.outcomes)} itself. Add the log "
                "Jacobian to it, such as - log(y[i]) for a density of log(y[i]) or - log(s) for "
                "one of y[i] / s. A density that is written out needs all its constants."
            )
