"""Which observation each entry of `log_lik`, or of a replicate, belongs to."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.bundled.entries import entry_of
from bayeskit.language.program import REPLICATE
from bayeskit.language.scoring import scoring
from bayeskit.posterior.result import Result


@dataclass(frozen=True)
class Outcome:
    """A data variable, with one axis at least, and which of its entries were observed.

    `is_listed` says that the program's checks list the observed entries row by row.
    """

    name: str
    values: NDArray[Any]
    is_observed: NDArray[np.bool_]
    is_listed: bool

    @property
    def is_flattened(self) -> bool:
        return self.is_listed or not self.is_observed.all()

    @property
    def observed(self) -> NDArray[Any]:
        return self.values[self.is_observed] if self.is_flattened else self.values

    def entries_in(self, shape: tuple[int, ...]) -> NDArray[np.intp] | None:
        """Where each of `observed` is in a flattened variable of this shape, if that is certain."""
        entries = np.arange(np.prod(shape, dtype=int))
        if _without_ones(shape) == _without_ones(self.values.shape):
            return entries[self.is_observed.ravel()].reshape(self.observed.shape)
        # A matrix could have been flattened by rows or by columns.
        has_one_order = self.is_listed or self.values.ndim == 1
        if has_one_order and shape == self.observed.shape:
            return entries
        return None


def _without_ones(shape: tuple[int, ...]) -> list[int]:
    return [size for size in shape if size != 1]


def outcome_of(result: Result, name: str) -> Outcome | None:
    """None if the fit has no such array of data."""
    data = result.data.values
    if not isinstance(data.get(name), np.ndarray):
        return None
    values = np.atleast_1d(data[name])
    mask = data.get(entry_of(result.program).observed_mask or "")
    is_observed = ~np.isnan(values) if mask is None else mask == 1
    return Outcome(name, values, is_observed, is_listed=mask is not None)


class LogLikelihood(NamedTuple):
    """`log_lik` without the entries of missing outcomes.

    `entries` says where each of `values` is in the flattened `log_lik`. `outcomes` are the data
    that it scores, and `matched` the one, if any, for whose every observation it has an entry.
    """

    values: NDArray[np.float64]
    entries: NDArray[np.intp]
    outcomes: list[Outcome]
    matched: Outcome | None


def log_likelihood(result: Result) -> LogLikelihood:
    array = result.draws.arrays["log_lik"]
    found = (outcome_of(result, name) for name in scoring(result.program).outcomes)
    outcomes = list(filter(None, found))
    places = [(outcome, outcome.entries_in(array.shape[2:])) for outcome in outcomes]
    matches = [(outcome, entries) for outcome, entries in places if entries is not None]
    matched, entries = matches[0] if len(matches) == 1 else (None, _not_missing(array, outcomes))
    return LogLikelihood(take(array, entries), entries, outcomes, matched)


def _not_missing(log_lik: NDArray[Any], outcomes: list[Outcome]) -> NDArray[np.intp]:
    """A program leaves the entry of a missing outcome unset, or sets it to 0."""
    is_blank = np.atleast_1d(np.all(np.isnan(log_lik) | (log_lik == 0), axis=(0, 1)))
    missing = sum(np.count_nonzero(~outcome.is_observed) for outcome in outcomes)
    if 0 < np.count_nonzero(is_blank) <= missing:
        return np.flatnonzero(~is_blank)
    return np.arange(is_blank.size).reshape(is_blank.shape)


def without_missing(result: Result, name: str) -> NDArray[Any]:
    """A variable's draws; if it is for checks, without the entries of missing outcomes."""
    array = result.draws.arrays[name]
    if name not in result.record.for_checks:
        return array
    if name == "log_lik":
        return log_likelihood(result).values
    outcome = outcome_of(result, name.removesuffix(REPLICATE))
    entries = outcome.entries_in(array.shape[2:]) if outcome else None
    return array if entries is None else take(array, entries)


def take(array: NDArray[Any], entries: NDArray[np.intp]) -> NDArray[Any]:
    """These entries of each draw, which are in rising order. It copies only to leave some out."""
    if entries.size == array[0, 0].size:
        return array.reshape(*array.shape[:2], *entries.shape)
    return array.reshape(*array.shape[:2], -1)[..., entries]
