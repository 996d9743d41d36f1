"""The derived prediction: `expected` and `new_measurement` for rows that the fit never saw."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayeskit.companions.description import Fault, Mode, Statement
from bayeskit.data.check import StanData
from bayeskit.data.inputs import Data
from bayeskit.data.new_data import merge_with_fitted, rename_for_prediction
from bayeskit.data.new_rows import NEW_GROUPS, Growth, stand_in
from bayeskit.errors import DataError, ModelError, OptionError, listing
from bayeskit.language.declarations import Declaration
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import Array, Evaluator, Indices, RunError, refusal
from bayeskit.workflow.replicates import check_drawable
from bayeskit.workflow.terms import TermTable, terms_of

PURPOSE = "A prediction"
_CHECKED_ROWS = 100
_OWN_ROWS = (
    "Declare the new cases as data of their own, such as x_new, and predict them in generated "
    "quantities."
)


class Quantity(NamedTuple):
    """How a companion gives one predicted variable. Its columns are the entries, row by row."""

    evaluator: Evaluator
    mode: Mode
    slots: Indices
    shape: tuple[int, ...]
    dims: tuple[str, ...]
    is_whole: bool


@dataclass(frozen=True)
class Target:
    """The outcome to predict, and its terms in the fit."""

    result: Result
    table: TermTable
    chosen: NDArray[np.bool_]

    @classmethod
    def of(cls, result: Result, outcome: str | None, given: set[str]) -> "Target":
        table = terms_of(result, PURPOSE)
        found = {
            name: terms & (table.each("name") == name)
            for name, terms in table.choose(outcome, PURPOSE).items()
        }
        if len(found) > 1:  # one that is an input, or that no new input bears on, is not meant
            inputs = {
                name: set().union(*(own.inputs for own in table.used(terms)))
                for name, terms in found.items()
            }
            touched = {name for name in found if inputs[name] & given} or set(found)
            predictors = {own for name in touched for own in inputs[name]}
            found = {name: found[name] for name in found if name in touched - predictors} or found
        if len(found) > 1:
            raise OptionError(
                f"The program has the outcomes {listing(found)}. Choose one with outcome=."
            )
        target = cls(result, table, *found.values())
        target.check()
        return target

    @property
    def statements(self) -> list[Statement]:
        return self.table.used(self.chosen)

    @property
    def main(self) -> Statement:
        return next((own for own in self.statements if not own.tail), self.statements[0])

    @property
    def inputs(self) -> set[str]:
        return set().union(*(own.inputs for own in self.statements))

    def check(self) -> None:
        check_drawable(self.table, self.chosen, PURPOSE)
        if any(own.is_recursive or own.is_conditional for own in self.statements):
            raise self.refusal(
                f"Each observation here rests on others, so a new row has no prediction by itself. {_OWN_ROWS}"
            )
        if any(self.main.name in own.also_of for own in self.table.statements):
            raise self.refusal(f"This is only part of the outcome's distribution. {_OWN_ROWS}")
        if self.table.shape_of(self.main) is None or not self.table.cells[self.chosen].all():
            raise self.refusal(f"Which row each term here belongs to cannot be told. {_OWN_ROWS}")

    def refusal(self, reason: str) -> ModelError:
        return refusal(self.result.program, PURPOSE, Fault(self.main.position, reason))

    def slots(self, table: TermTable) -> Indices:
        """The entry of the outcome that each term of other data gives."""
        is_own = (table.each("name") == self.main.name) & table.is_observed
        return np.where(is_own, table.cells, 0)

    def fingerprints(self, evaluator: Evaluator) -> Array:
        """In the outcome's shape, and NaN for an entry that has no term."""
        table = TermTable.of(evaluator)
        slots, found = self.slots(table), np.full(table.shape_of(self.main) or (), np.nan)
        values = evaluator.run(Mode.FINGERPRINT, [0], slots).columns[0]
        found.flat[slots[slots > 0] - 1] = values[slots[slots > 0] - 1]
        return found

    def check_rows_apart(self, size: str) -> None:
        """Some fitted rows by themselves, and reversed, must keep the distributions that they had."""
        key, evaluator = f"apart {self.main.name} {size}", self.table.evaluator
        if key in self.result.computed:
            return
        whole, axis = self.fingerprints(evaluator), self.main.sizes.index(size)
        by_row = np.nan_to_num(np.moveaxis(whole, axis, 0).reshape(whole.shape[axis], -1)).sum(
            axis=1
        )
        later = np.arange(len(by_row))[len(by_row) // 2 :][::-1][:_CHECKED_ROWS]
        for rows in (later, by_row.argmin(keepdims=True), by_row.argmax(keepdims=True)):
            program = self.result.program
            values = rows_of(program.data, evaluator.values, size, rows, 0) | {
                size: np.asarray(len(rows))
            }
            draws = {name: own[:1] for name, own in evaluator.draws.items()}
            some = replace(
                evaluator, values=values, draws=rows_of(program.parameters, draws, size, rows, 1)
            )
            try:
                is_apart = _agree(self.fingerprints(some), whole.take(rows, axis))
            except (RunError, IndexError):
                is_apart = False
            if not is_apart:
                raise self.refusal(
                    "Here a row's prediction rests on the other rows, on their order or on their "
                    f"number, so new rows would change what the parameters were fitted against. {_OWN_ROWS}"
                )
        self.result.computed[key] = True


def rows_of(
    variables: Mapping[str, Declaration],
    values: Mapping[str, Any],
    size: str,
    rows: Indices,
    skip: int,
) -> dict[str, Any]:
    """The values with just these rows along a size. Each has `skip` axes before its own."""
    found = dict(values)
    for name in variables.keys() & values.keys():
        for axis, own in enumerate(variables[name].dims):
            if own == size:
                found[name] = np.take(found[name], rows, axis + skip)
    return found


def _agree(one: Array, other: Array) -> bool:
    return one.shape == other.shape and np.allclose(one, other, 1e-7, 1e-9, equal_nan=True)


class NewRows(NamedTuple):
    data: StanData
    given: list[str]
    outcome: str
    quantities: dict[str, Quantity]


def predict_rows(
    result: Result, new_data: Data, outcome: str | None, new_groups: bool, seed: int
) -> NewRows:
    program, fitted = result.program, result.data
    offered = rename_for_prediction(program, fitted, new_data, list(program.data))
    target = Target.of(result, outcome, {*offered.values, *offered.columns})
    main, companion = target.main, target.table.evaluator.companion
    by_row = [name for name, own in program.data.items() if set(own.dims) & set(main.sizes)]
    new = _only(rename_for_prediction(program, fitted, new_data, by_row), target, by_row)
    given = [name for name in program.data if name in {*new.values, *new.columns}]
    if others := [name for name in given if program.data[name].dims and name not in by_row]:
        raise DataError(
            f"New values of {listing(others)} would change what the parameters were fitted "
            f"against. A prediction takes {listing(sorted(target.inputs.intersection(by_row))) or 'only a number of rows'}."
        )
    resized = [
        size for size in main.sizes if any(size in program.data[name].dims for name in given)
    ]
    resized = [size for size in resized or main.sizes[:1] if size in program.data]
    per_row = [
        name for name in companion.parameters if set(program.parameters[name].dims) & set(resized)
    ]
    are_same_rows = (
        bool(per_row) and not new_groups and all(size in fitted.labels for size in resized)
    )
    if per_row and not new_groups and not are_same_rows:
        raise DataError(
            f"Each fitted row has its own entry of {listing(per_row)}, so a new row is a new group. {NEW_GROUPS}"
        )
    for size in resized:
        target.check_rows_apart(size)
    grown = Growth(
        program, fitted, new, target.inputs | companion.population_inputs, new_groups
    ).data
    needed = target.inputs | (companion.population_inputs if per_row else set())
    stand_ins = {
        name: stand_in(program.data[name], _typical(target, name))
        for name in by_row
        if name not in needed
    }
    counts = (
        {}
        if any(name in by_row for name in given)
        else dict.fromkeys(resized, _count(new_data, new, resized))
    )
    data = merge_with_fitted(
        program, grown, Data(new, counts), [] if are_same_rows else resized, stand_ins
    )
    evaluator = replace(
        target.table.evaluator, values={**target.table.evaluator.values, **data.values}
    )
    if result.is_prior:
        evaluator = replace(evaluator, values={**evaluator.values, "prior_only": np.asarray(0)})
    evaluator = _with_new_effects(target, evaluator, grown, [] if are_same_rows else per_row, seed)
    quantities = _quantities(target, evaluator, set(stand_ins) - set(given), resized)
    name = main.variate if main.is_transformed else fitted.column_of(main.name)
    return NewRows(data, [own for own in given if own in needed], name, quantities)


def _only(new: Data, target: Target, by_row: list[str]) -> Data:
    """Without the columns that no quantity needs, which may have gaps: the outcome, above all."""
    own = target.table.evaluator.companion.generated.values()
    optional = {name for inputs in own for name in inputs}
    needed = target.inputs | target.table.evaluator.companion.population_inputs
    for name in by_row:
        cells = new.values.get(name)
        for table in new.tables if isinstance(new.columns.get(name), str) else ():
            cells = table.get(new.columns[name], cells)
        has_gaps = cells is not None and bool(np.any(np.asarray(cells) != np.asarray(cells)))
        if name not in needed and (name not in optional or has_gaps):
            new.values.pop(name, None)
            new.columns.pop(name, None)
    return new


def _count(offered: Data, new: Data, sizes: list[str]) -> int:
    """How many rows are meant, where no input has any."""
    stated = [int(new.values[size]) for size in sizes if size in new.values]
    lengths = [len(own) for own in (*offered.tables, *offered.values.values()) if np.ndim(own)]
    return [*stated, *lengths, 1][0]


def _typical(target: Target, name: str) -> float:
    """Its value in a fitted row that is neither missing nor censored, and has the least outcome."""
    table, values = target.table, np.asarray(target.result.data.values[name])
    terms = np.flatnonzero(target.chosen & (table.each("tail") == ""))
    cell = table.cells[terms[table.as_given[terms].argmin()]] - 1 if len(terms) else 0
    is_alike = target.result.program.data[name].dims == target.main.sizes
    return values.flat[cell if is_alike else 0].item()  # type: ignore[no-any-return]


def _with_new_effects(
    target: Target, evaluator: Evaluator, grown: StanData, per_row: list[str], seed: int
) -> Evaluator:
    program, draws = evaluator.program, dict(evaluator.draws)
    for name, own in evaluator.draws.items():
        pairs = zip(program.parameters[name].shape(evaluator.values), own.shape[1:], strict=True)
        shape = tuple(new or old for new, old in pairs)
        if name in per_row or shape != own.shape[1:]:
            if fault := dict(evaluator.companion.not_drawn).get(name):
                raise refusal(program, "A new group", fault)
            draws[name] = np.full((len(own), *shape), np.nan)
            if name not in per_row:
                draws[name][tuple(map(slice, own.shape))] = own
    is_new = np.concatenate([[], *(np.isnan(own[0]).ravel() for own in draws.values())]) > 0
    if not is_new.any():
        return evaluator
    evaluator = replace(evaluator, draws=draws)
    drawn = evaluator.run(
        Mode.NEW_EFFECTS, None, np.cumsum(is_new) * is_new, noise=seed + 1, in_turn=True
    ).columns
    for own in draws.values():
        places = np.isnan(own[0])
        if places.any():
            own[:, places], drawn = drawn[:, : places.sum()], drawn[:, places.sum() :]
    before = target.table.evaluator
    if not per_row:  # as under a constraint that they add up to 0, new groups may move the old
        after = replace(evaluator, values={**before.values, **grown.values})
        is_kept = _agree(target.fingerprints(after), target.fingerprints(before))
    if any(np.isnan(own).any() for own in draws.values()) or not (per_row or is_kept):
        raise target.refusal(
            "The effects of one group rest on those of the others, so a new group's cannot be drawn by themselves."
        )
    return evaluator


def _quantities(
    target: Target, evaluator: Evaluator, stood_in: set[str], resized: list[str]
) -> dict[str, Quantity]:
    table, main = TermTable.of(evaluator), target.main
    slots, shape = target.slots(table), table.shape_of(main) or ()
    if not np.prod(shape):
        raise DataError("The new data have no rows, so there is nothing to predict.")
    if not np.array_equal(np.sort(slots[slots > 0]), np.arange(1, np.prod(shape) + 1)):
        raise target.refusal(f"The program gives some of the new rows no distribution. {_OWN_ROWS}")
    found = {}
    if all(own.has_mean for own in target.statements):
        found["expected"] = Quantity(evaluator, Mode.EXPECTED, slots, shape, main.sizes, False)
    found["new_measurement"] = Quantity(
        evaluator, Mode.REPLICATE, slots, shape, main.sizes, not main.is_continuous
    )
    own = evaluator.companion.generated
    lengths = [evaluator.program.generated[name].shape(evaluator.values)[0] or 0 for name in own]
    for position, (name, inputs) in enumerate(own.items()):
        variable = evaluator.program.generated[name]
        if variable.dims[0] in resized and not inputs & stood_in and len(set(lengths)) == 1:
            slots = np.zeros((len(own), lengths[0]), np.intp)
            slots[position] = np.arange(1, lengths[0] + 1)
            found[name] = Quantity(
                evaluator,
                Mode.GENERATED,
                slots,
                (lengths[0],),
                variable.dims,
                variable.base == "int",
            )
    return found
