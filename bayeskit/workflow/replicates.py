"""Replicated outcomes: the program's own `y_rep`, or else derived ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from bayeskit.bundled.entries import entry_of
from bayeskit.companions.description import Mode
from bayeskit.data.indexes import Layout
from bayeskit.errors import ModelError, warn
from bayeskit.language.program import REPLICATE
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import Array, Indices, refusal, spread_over
from bayeskit.workflow.quantities import some_draws, with_variables
from bayeskit.workflow.terms import TermTable, terms_of

_MOST_STEPS = 3000  # of a series, since each is a pass through all of it
_STEP_BUDGET = 50_000_000  # draws times steps squared
_MASS_TOLERANCE = 1e-6
_INVERSES: tuple[Callable[[Any], Any], ...] = (np.exp, lambda values: 10.0**values, expit)
_NOT_DRAWN = "Draw the outcome in generated quantities, named after it with _rep added."


class Replicates(NamedTuple):
    """Observed values, their (draw, observation) replicates and, if they are codes, their labels.

    `cells` are their places in the outcome, row by row from 0. `censoring` is 1 where the true
    value is above the observed one, and -1 where it is below.
    """

    name: str
    observed: NDArray[Any]
    replicates: NDArray[Any]
    labels: list[str]
    sizes: tuple[str, ...]
    shape: tuple[int, ...]
    cells: Indices
    censoring: NDArray[Any]


class Budget(NamedTuple):
    """Use no more draws than make so many `numbers`, unless they are fewer than `fewest`."""

    numbers: float = np.inf
    fewest: int = 1

    def draws(self, observations: int, available: int) -> int:
        return int(min(max(self.numbers / max(observations, 1), self.fewest), available))


def replicates_of(
    result: Result, purpose: str, outcome: str | None, budget: Budget
) -> dict[str, Replicates]:
    """By outcome. One that cannot be drawn is left out, unless that leaves none."""
    own = result.program.replicated
    if outcome in own or (own and outcome is None):
        return _own(result, [outcome] if outcome else own, budget)
    table = terms_of(result, purpose)
    found, errors = {}, []
    for name, chosen in table.choose(outcome, purpose).items():
        try:
            found[name] = _derived(result, table, chosen, purpose, budget)
        except ModelError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    for refused in errors:
        warn(f"An outcome is left out. {refused}")
    return found


def simulated_data(prior: Result) -> dict[str, NDArray[Any]]:
    """For each draw, a value of every outcome that could have been the data."""
    purpose, values, found = "Calibration", prior.data.values, {}
    names = prior.program.replicated
    undo: dict[str, Callable[[Any], Any]] = {}
    if not names:
        table = terms_of(prior, purpose)
        for name, chosen in table.choose(None, purpose).items():
            undo[name] = _inverse(table, name, chosen, purpose)
    for name in names or undo:
        [own] = replicates_of(prior, purpose, name, Budget()).values()
        table_of_draws = np.repeat(np.ravel(values[name])[None], len(own.replicates), axis=0)
        table_of_draws[:, own.cells] = undo.get(name, np.asarray)(own.replicates)
        found[name] = table_of_draws.reshape(-1, *values[name].shape)
    return found


def _inverse(
    table: TermTable, name: str, chosen: NDArray[np.bool_], purpose: str
) -> Callable[[Any], Any]:
    """From what has the density back to the data."""
    evaluator, statements = table.evaluator, table.used(chosen)
    is_plain = name in evaluator.program.data and name not in evaluator.companion.centred_by
    is_plain = is_plain and not any(own.tail or own.given or own.also_of for own in statements)
    if is_plain and np.all(table.weights[chosen] == 1):
        if not any(own.is_transformed for own in statements):
            return np.asarray
        given = np.ravel(evaluator.values[name])[table.cells[chosen] - 1]
        for inverse in _INVERSES if evaluator.program.data[name].base == "real" else ():
            if np.allclose(inverse(table.values[chosen]), given):
                return inverse
    reason = (
        "This does not say how a whole data set would come about, as it is censored, weighted or "
        "rescaled, or rests on another outcome. Pass simulate=, a function that makes one."
    )
    raise table.refusal(purpose, chosen, reason)


def _own(result: Result, names: list[str], budget: Budget) -> dict[str, Replicates]:
    data, variables = result.data, [name + REPLICATE for name in names]
    count = int(np.prod(result.draws.shape))
    wanted = budget.draws(sum(np.size(data.values[name]) for name in names), count)
    is_known = all(name in result.computed for name in variables)
    result = with_variables(result, variables) if is_known or wanted == count else result
    draws = with_variables(some_draws(result, wanted), variables).draws
    mask, found = data.values.get(entry_of(result.program).observed_mask or ""), {}
    for name in names:
        values, replicates = np.atleast_1d(data.values[name]), draws.pooled(name + REPLICATE)
        cells = np.arange(values.size) if mask is None else np.flatnonzero(mask == 1)
        if (replicates.shape[1:] or (1,)) != (values.shape if mask is None else cells.shape):
            raise ModelError(f"{name}{REPLICATE} must have the shape of {name}.")
        found[name] = Replicates(
            data.column_of(name),
            values.ravel()[cells],
            replicates.reshape(len(replicates), -1),
            data.labels.get(Layout(result.program).picks.get(name, ""), []),
            result.program.data[name].dims,
            values.shape,
            cells,
            np.zeros(len(cells)),
        )
    return found


def check_drawable(table: TermTable, chosen: NDArray[np.bool_], purpose: str) -> None:
    evaluator = table.evaluator
    for fault in (evaluator.companion.unclear, *(own.no_draws for own in table.used(chosen))):
        if fault:
            raise refusal(evaluator.program, purpose, fault)
    name = next((own for own in table.used(chosen) if not own.tail), table.used(chosen)[0]).name
    is_shared = any(
        name in own.given and own.no_draws for own in table.statements if not own.outcome
    )
    cells = table.cells[chosen & (table.cells > 0) & (table.each("name") == name)]
    if is_shared or np.any(np.bincount(cells) > 1):
        reason = f"More than one term scores the same entry of this outcome. {_NOT_DRAWN}"
        raise table.refusal(purpose, chosen, reason)
    if np.any(table.weights[chosen] < 0):
        reason = "A tail is taken off here. Write the truncation as T[lower, upper] after the ~."
        raise table.refusal(purpose, chosen & (table.weights < 0), reason)
    mixtures = chosen & table.each("is_mixture")
    if mixtures.any():
        picks = spread_over(evaluator.count, 3)
        mass = evaluator.run(Mode.MASS, picks, np.cumsum(mixtures) * mixtures).columns
        if not np.allclose(mass, 1, atol=_MASS_TOLERANCE):
            reason = f"The probabilities of this mixture's parts do not add up to 1. {_NOT_DRAWN}"
            raise table.refusal(purpose, mixtures, reason)


def _derived(
    result: Result, table: TermTable, chosen: NDArray[np.bool_], purpose: str, budget: Budget
) -> Replicates:
    check_drawable(table, chosen, purpose)
    if fault := table.evaluator.companion.imputed:
        raise refusal(result.program, purpose, fault)
    statements = table.used(chosen)
    main = next((own for own in statements if not own.tail), statements[0])
    is_main = table.each("name") == main.name
    terms = np.flatnonzero(chosen)
    terms = terms[np.lexsort((table.cells[terms], ~is_main[terms]))]
    weights = table.weights[terms]
    counts = weights.astype(int) if np.all(weights % 1 == 0) else np.ones(len(terms), int)
    in_turn = any(own.is_recursive for own in statements)
    wanted = budget.draws(int(counts.sum()), table.evaluator.count)
    if in_turn:
        _check_order(table, chosen, purpose)
        if np.isfinite(budget.numbers):
            wanted = min(wanted, max(_STEP_BUDGET // len(table) ** 2, budget.fewest))
    replicates = _drawn(table, terms, counts, spread_over(table.evaluator.count, wanted), in_turn)
    terms = np.repeat(terms, counts)
    observed = (table.as_given if main.is_shifted else table.values)[terms]
    is_whole = not main.is_continuous and bool(np.all(np.abs(replicates) < 2**53))
    sides = np.select([table.each("tail") == "lccdf", table.each("tail") == "lcdf"], [1, -1], 0)
    is_plain = not main.is_transformed
    return Replicates(
        result.data.column_of(main.name) if is_plain else main.variate,
        observed.astype(int) if is_whole else observed,
        replicates.astype(int) if is_whole else replicates,
        result.data.labels.get(Layout(result.program).picks.get(main.name, ""), [])
        if is_plain
        else [],
        main.sizes,
        table.shape_of(main) or (),
        np.where(is_main, table.cells - 1, -1)[terms],
        sides[terms],
    )


def _drawn(
    table: TermTable, terms: Indices, counts: Indices, picks: Indices, in_turn: bool
) -> Array:
    """A term that stands for several observations is drawn so many times."""
    evaluator, found = table.evaluator, np.empty((len(picks), counts.sum()))
    starts = np.cumsum(counts) - counts
    sizes = np.ceil(np.log2(counts))
    for size in np.unique(sizes):
        part = np.flatnonzero(sizes == size)
        slots, most = np.zeros(len(table), np.intp), counts[part].max()
        slots[terms[part]] = np.arange(1, len(part) + 1)
        noise = evaluator.seed + int(terms[part[0]])
        drawn = evaluator.run(
            Mode.REPLICATE, np.tile(picks, most), slots, noise=noise, in_turn=in_turn
        ).columns
        if most == 1 and len(part) == len(terms):
            return drawn
        for copy, own in enumerate(np.split(drawn, most)):
            has_copy = counts[part] > copy
            found[:, starts[part][has_copy] + copy] = own[:, has_copy]
    return found


def _check_order(table: TermTable, chosen: NDArray[np.bool_], purpose: str) -> None:
    """Simulating in turn is right only if no term rests on a later one."""
    terms, evaluator = np.flatnonzero(chosen), table.evaluator
    if len(table) > _MOST_STEPS:
        reason = f"A series is simulated for at most {_MOST_STEPS:,} steps. {_NOT_DRAWN}"
        raise table.refusal(purpose, chosen, reason)
    name, half = table.used(chosen)[0].outcome, len(terms) // 2
    if name not in evaluator.values or not half:
        return
    changed, later = np.array(evaluator.values[name]), table.cells[terms[half:]] - 1
    changed.flat[later] = np.roll(changed.flat[later], 1)
    slots = np.zeros(len(table), np.intp)
    slots[terms[:half]] = np.arange(1, half + 1)
    before, after = (
        own.run(Mode.FINGERPRINT, [0], slots).columns
        for own in (evaluator, replace(evaluator, values={**evaluator.values, name: changed}))
    )
    if not np.allclose(before, after):
        reason = f"Some observations here rest on those of later statements or passes. {_NOT_DRAWN}"
        raise table.refusal(purpose, chosen, reason)
