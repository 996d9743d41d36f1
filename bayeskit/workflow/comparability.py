"""Whether fits score the same observations on the same scale, so that they can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.errors import DataError, listing
from bayeskit.language.scales import OWN_SCALE, Scale, scale_of
from bayeskit.language.scoring import Scoring, scoring
from bayeskit.posterior.observations import log_likelihood, outcome_of
from bayeskit.posterior.result import Result
from bayeskit.workflow.scores import Scores, with_sample


@dataclass(frozen=True)
class Scored:
    """What an estimate is of. `beside` has the trials and the censoring, where they are known.

    `groups` are the observations' groups, if whole groups were left out.
    """

    outcomes: list[str]
    shape: tuple[int, ...]
    has_known_order: bool
    scale: Scale
    observed: NDArray[Any]
    beside: dict[str, NDArray[Any]]
    groups: NDArray[Any] = field(default_factory=lambda: np.zeros(0))


def scored_by(scores: Scores) -> Scored:
    result, table = scores.result, scores.table
    names = scoring(result.program)
    beside = {name: _values(result, names, [name]) for name in names.censoring}
    if table is None:
        log_lik = log_likelihood(with_sample(result))
        # A matrix can be flattened by rows or by columns.
        is_flat = all(outcome.values.ndim == 1 for outcome in log_lik.outcomes)
        return Scored(
            names.outcomes,
            log_lik.entries.shape,
            is_flat or log_lik.matched is not None,
            scale_of(result.program, names.outcomes) if names.outcomes else OWN_SCALE,
            _values(result, names, names.outcomes),
            beside | ({"#trials": _values(result, names, names.trials)} if names.trials else {}),
        )
    slots, first = np.asarray(scores.slots), scores.first_terms
    statements = table.used(slots > 0)
    outcomes = list(dict.fromkeys(own.name for own in statements))
    terms = first
    if len(scores) == slots.max():  # each entry once, though several statements may score it
        outcome = np.unique(table.each("name"), return_inverse=True)[1]
        terms = np.unique(np.array([slots, outcome, table.cells]), axis=1, return_index=True)[1]
        terms = terms[slots[terms] > 0]
    if names.trials and len(table.outcomes) == len(outcomes) and len(scores) == slots.max():
        beside["#trials"] = _values(result, names, names.trials)
    beside["#tails"] = table.each("tail")[first]
    return Scored(outcomes, (len(scores),), True, OWN_SCALE, table.as_given[terms], beside)


def _values(result: Result, names: Scoring, variables: list[str]) -> NDArray[Any]:
    data, found = result.data.values, [np.zeros(0)]
    for name in variables:
        outcome = outcome_of(result, name)
        if name in names.picked_by:
            found.append(data[name].take(data[names.picked_by[name]] - 1, axis=0, mode="clip"))
        else:
            found.append(outcome.observed if outcome else np.array(repr(data[name])))
    return np.concatenate([np.ravel(own) for own in found])


def check_comparable(estimates: Mapping[str, Scored]) -> None:
    for name, own in estimates.items():
        if not own.outcomes:
            raise DataError(
                f"Cannot tell which data {name} scores, so it cannot be compared. In log_lik, "
                "write the observation as y[i] in normal_lpdf(y[i] | ...)."
            )
    for (a, one), (b, other) in combinations(estimates.items(), 2):
        counts = np.prod(one.shape, dtype=int), np.prod(other.shape, dtype=int)
        if counts[0] != counts[1]:
            raise DataError(
                f"{a} was fitted to {counts[0]:,} observations and {b} to {counts[1]:,}. "
                "Fit both to the same ones."
            )
        pairs = [
            (one.beside[name], other.beside[name]) for name in one.beside.keys() & other.beside
        ]
        if not all(np.array_equal(*pair) for pair in [(one.observed, other.observed), *pairs]):
            raise DataError(
                f"{a} and {b} were fitted to different observations, or to the same "
                "in another order or on another scale. Fit both to the same ones."
            )
        if one.shape != other.shape and not (one.has_known_order and other.has_known_order):
            raise DataError(
                f"log_lik has the shape {one.shape} in {a} and {other.shape} in {b}, so its "
                "entries cannot be paired. Give it the shape of the outcome in both."
            )
        if not np.array_equal(one.groups, other.groups):
            raise DataError(
                f"{a} and {b} left out different things, and predicting a new group is harder "
                "than predicting a new row. Give both kfold the same by=."
            )
        if not one.scale.matches(other.scale):
            name, odd = (b, other) if one.scale.is_own else (a, one)
            raise DataError(
                f"{a} and {b} score the outcome on different scales: the log_lik of "
                f"{name} is not a density of {listing(odd.outcomes)} itself. Add the log "
                "Jacobian to it, such as - log(y[i]) for a density of log(y[i]) or - log(s) for "
                "one of y[i] / s. A density that is written out needs all its constants."
            )
