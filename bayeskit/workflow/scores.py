"""The log likelihood of each observation: the program's own `log_lik`, or else a derived one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.assembly import with_checks_on
from bayeskit.companions.description import Mode, Output
from bayeskit.errors import ModelError, OptionError
from bayeskit.language.scoring import scoring
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.observations import LogLikelihood, log_likelihood
from bayeskit.posterior.psis import Tails, tails_of
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import (
    MANY_NUMBERS,
    Array,
    Evaluator,
    Indices,
    generated_of,
    refusal,
)
from bayeskit.workflow.quantities import some_draws, with_variables
from bayeskit.workflow.terms import TermTable, terms_of

if TYPE_CHECKING:
    from xarray import DataArray

_WEIGHTS = (
    "This statement has a weight that is not a count of equal observations, so what one "
    "observation is cannot be told. Set log_lik in generated quantities, with the weight or not."
)
_SAMPLE = 8  # draws that show the shape of a large log_lik


@dataclass(frozen=True)
class Scores:
    """Either `stored` as (draw, observation), or to be worked out by an `evaluator`.

    There, each term has the `slots` of a column. Each observation is one of `columns`, plus its
    entry of `offsets`; a column that has a count stands for several.
    """

    result: Result
    columns: Indices
    stored: Array | None = None
    evaluator: Evaluator | None = None
    slots: Indices | None = None
    offsets: Array | float = 0
    table: TermTable | None = None  # if they are derived

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def count(self) -> int:
        """Of the draws."""
        return self.result.draws.shape[0] * self.result.draws.shape[1]

    @property
    def is_large(self) -> bool:
        return self.count * len(self) > MANY_NUMBERS

    def values(self, chosen: Indices | None = None, picks: Indices | None = None) -> Array:
        """As (draw, observation)."""
        part = slice(None) if chosen is None else chosen
        if self.stored is not None:
            return self.stored[slice(None) if picks is None else picks][:, part]
        needed, places = np.unique(self.columns[part], return_inverse=True)
        found = self._run(self._slots_of(needed), picks)
        if not np.array_equal(places, np.arange(len(needed))):
            found = found[:, places]
        found += np.broadcast_to(self.offsets, len(self))[part]
        return found

    def totals(self) -> Array:
        """Each draw's log likelihood."""
        if self.stored is not None:
            return np.asarray(self.stored.sum(axis=1))
        counts = np.bincount(self.columns)
        kinds, slots = np.unique(counts, return_inverse=True)
        found = self._run(np.append(0, slots + 1)[self.slots], None)
        return np.asarray(found @ kinds + np.broadcast_to(self.offsets, len(self)).sum())

    def tails(self, length: int) -> Tails:
        if self.stored is not None or self.slots is None:
            return tails_of(self.values(), length)
        found = self._run(self.slots, None, output=Output.FOR_LOO, rank=length).T[self.columns]
        offsets = np.broadcast_to(self.offsets, len(self))
        return Tails(found[:, 0] + offsets, found[:, 1] - offsets, found[:, 2:] + offsets[:, None])

    def _slots_of(self, needed: Indices) -> Indices:
        slots = np.zeros(self.columns.max() + 2, np.intp)
        slots[needed + 1] = np.arange(1, len(needed) + 1)
        return slots[self.slots]

    def _run(self, slots: Indices, picks: Indices | None, **options: Any) -> Array:
        assert self.evaluator
        mode = Mode.SCORE if self.table else Mode.GENERATED
        return self.evaluator.run(mode, picks, slots, **options).columns

    # What the observations are

    @property
    def first_terms(self) -> Indices:
        """For derived scores, the first term of each observation."""
        columns, first = np.unique(
            np.ravel(self.slots if self.slots is not None else []), return_index=True
        )
        return first[columns > 0][self.columns]

    def names(self, chosen: Indices) -> list[str]:
        if not self.table:
            sample = with_sample(self.result)
            entries = log_likelihood(sample).entries.ravel()[chosen]
            return list(np.take(sample.draws.names("log_lik"), entries))
        names, known = [], dict[str, list[str]]()
        for term in self.first_terms[chosen]:
            statement, cell = (
                self.table.statements[self.table.numbers[term]],
                self.table.cells[term],
            )
            shape, name = self.table.shape_of(statement), statement.name
            if shape is not None and name not in known:
                arrays = {name: np.broadcast_to(0, (1, 1, *shape))}
                known[name] = Draws(
                    arrays, {name: [*statement.sizes]}, self.result.data.labels
                ).names(name)
            names.append(
                known[name][cell - 1] if shape is not None and cell else f"term {term + 1} ({name})"
            )
        return names

    def layout(self) -> "DataArray":
        """Zeros, with the name, dimensions and coordinates that the observations have in ArviZ."""
        import xarray as xr

        from bayeskit.posterior.tree import Tree

        if not self.table:
            sample = with_sample(self.result)
            [found] = Tree(sample).to_xarray()["log_likelihood"].data_vars.values()
            return xr.zeros_like(found.isel(chain=0, draw=0, drop=True))
        return layout_of(self.result, self.table, self.first_terms)


def layout_of(result: Result, table: TermTable, terms: Indices) -> "DataArray":
    """The outcome's own dimensions, if the terms are all its entries in order."""
    import xarray as xr

    from bayeskit.posterior.tree import Tree

    statements = [table.statements[number] for number in np.unique(table.numbers[terms])]
    names, shape = {own.name for own in statements}, table.shape_of(statements[0])
    name = names.pop() if len(names) == 1 else "log_lik"
    cells, tree = (
        table.cells[terms],
        Tree(replace(result, draws=replace(result.draws, arrays={}), sampler={})),
    )
    if name != "log_lik" and shape and np.array_equal(cells, np.arange(1, np.prod(shape) + 1)):
        axes = tree.axes(name, statements[0].sizes, shape)
    else:
        is_numbered = (
            name != "log_lik" and len(shape or ()) == 1 and np.all(np.diff(cells, prepend=0) > 0)
        )
        axes = {tree.numbered(name, 0): cells if is_numbered else np.arange(1, len(terms) + 1)}
    return xr.DataArray(np.zeros([*map(len, axes.values())]), axes, list(axes), tree.free(name))


def has_own_scores(result: Result) -> bool:
    return "log_lik" in {*result.draws.arrays, *result.program.outputs}


def with_sample(result: Result) -> Result:
    """A few draws with the program's own `log_lik`."""
    if "sample" not in result.computed:
        is_known = "log_lik" in result.computed or not result.program.generated
        some = with_variables(result, ["log_lik"]) if is_known else result
        result.computed["sample"] = with_variables(some_draws(some, _SAMPLE), ["log_lik"])
    sample: Result = result.computed["sample"]
    return sample


def scores_of(result: Result, purpose: str, outcome: str | None = None) -> Scores:
    if result.is_prior:
        raise ModelError(f"{purpose} needs draws of the posterior, and these are of the prior.")
    if not has_own_scores(result):
        return derived_scores(result, terms_of(result, purpose), purpose, outcome)
    scored = scoring(result.program).outcomes
    if outcome is None or scored == [outcome]:
        return own_scores(result, purpose)
    try:
        return derived_scores(result, terms_of(result, purpose), purpose, outcome)
    except ModelError as error:
        raise OptionError(f"log_lik is not of {outcome} alone. {error}") from None


def own_scores(result: Result, purpose: str) -> Scores:
    variable = result.program.generated.get("log_lik")
    data = with_checks_on(result.program, result.data)
    shape = variable.shape(data.values) if variable else ()
    size = (shape[0] or 0) if len(shape) == 1 else 0
    is_known = "log_lik" in result.draws.arrays or "log_lik" in result.computed
    if not is_known and size * np.prod(result.draws.shape) > MANY_NUMBERS:
        large = _unprinted(result, data.values, log_likelihood(with_sample(result)), purpose)
        if large:
            return large
    values = log_likelihood(with_variables(result, ["log_lik"])).values
    stored = values.reshape(values.shape[0] * values.shape[1], -1)
    return Scores(result, np.arange(stored.shape[1]), stored)


def _unprinted(
    result: Result, values: Mapping[str, Any], sample: LogLikelihood, purpose: str
) -> Scores | None:
    """None unless a companion gives just what the program's own generated quantities do."""
    slots = np.zeros(with_sample(result).draws.size("log_lik"), np.intp)
    slots[sample.entries] = np.arange(1, sample.entries.size + 1)
    try:
        evaluator = Evaluator.of(result, generated_of(result.program, ["log_lik"]), purpose)
        evaluator = replace(evaluator, values=values)
        scores = Scores(result, np.arange(sample.entries.size), None, evaluator, slots)
        is_same = np.allclose(scores.values(picks=np.arange(1)), sample.values[0, 0], 1e-9, 1e-12)
    except ModelError:
        return None
    return scores if is_same else None


def derived_scores(result: Result, table: TermTable, purpose: str, outcome: str | None) -> Scores:
    companion, program = table.evaluator.companion, result.program
    if fault := companion.unclear:
        raise refusal(program, purpose, fault)
    chosen = np.any(list(table.choose(outcome, purpose).values()), axis=0)
    slots = _observations(table, chosen)
    lowest, highest = (np.full(slots.max() + 1, start) for start in (np.inf, -np.inf))
    np.minimum.at(lowest, slots[chosen], table.weights[chosen])
    np.maximum.at(highest, slots[chosen], table.weights[chosen])
    is_odd = chosen & ((lowest != highest)[slots] | (table.weights < 0) | (table.weights % 1 != 0))
    if is_odd.any():
        raise table.refusal(purpose, is_odd, _WEIGHTS)
    columns = np.repeat(np.arange(slots.max()), highest[1:].astype(int))
    offsets = np.bincount(slots, np.where(chosen, table.log_jacobians, 0))[1:]
    return Scores(result, columns, None, table.evaluator, slots, offsets[columns], table)


def _observations(table: TermTable, chosen: NDArray[np.bool_]) -> Indices:
    """Number the observations from 1, in the order of the data.

    Terms are of one observation if they score the same entry, or the same row of outcomes that
    have the same sizes, or if their statement says so.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    order = list(table.evaluator.program.data)
    ranked = sorted(
        table.statements,
        key=lambda own: order.index(own.outcome) if own.outcome in order else len(order),
    )
    kinds = list(dict.fromkeys(own.sizes or own.name for own in ranked))
    kind = np.array([kinds.index(own.sizes or own.name) for own in table.statements])[table.numbers]
    terms = np.flatnonzero(chosen)
    terms = terms[np.lexsort((terms, table.cells[terms], kind[terms]))]
    cells, kind = table.cells[terms], kind[terms]
    is_same = (np.diff(cells) == 0) & (np.diff(kind) == 0) & (cells[1:] > 0)
    joined = np.flatnonzero(table.is_joined & chosen)
    ends = np.append(terms[1:][is_same], joined), np.append(terms[:-1][is_same], joined - 1)
    graph = coo_array((np.ones(len(ends[0])), ends), shape=(len(table), len(table)))
    parts = connected_components(graph, directed=False)[1][terms]
    _, first, inverse = np.unique(parts, return_index=True, return_inverse=True)
    slots = np.zeros(len(table), np.intp)
    slots[terms] = np.argsort(np.argsort(first))[inverse] + 1
    return slots
