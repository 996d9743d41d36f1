"""The derived prediction: `expected` and `new_measurement` for rows that the fit never saw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayeskit.companions.description import Mode
from bayeskit.data.check import StanData
from bayeskit.data.inputs import Data
from bayeskit.data.new_data import merge_with_fitted, rename_for_prediction
from bayeskit.data.new_rows import NEW_GROUPS, Growth, stand_in
from bayeskit.errors import DataError, listing
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import PRIOR_SWITCH
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import Evaluator, Indices
from bayeskit.workflow.new_groups import TIED, with_new_effects
from bayeskit.workflow.target import OWN_ROWS, Target
from bayeskit.workflow.terms import TermTable


class Quantity(NamedTuple):
    """How a companion gives one predicted variable. Its columns are the entries, row by row."""

    evaluator: Evaluator
    mode: Mode
    slots: Indices
    shape: tuple[int, ...]
    dims: tuple[str, ...]
    is_whole: bool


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
    main, evaluator = target.main, target.table.evaluator
    by_row = _having(program.data, main.sizes)
    new = _only(rename_for_prediction(program, fitted, new_data, by_row), target, by_row)
    grown = _with_groups(target, new, by_row, new_groups)
    given = [name for name in by_row if name in {*new.values, *new.columns}]
    sizes = [size for size in main.sizes if set(given).intersection(_having(program.data, [size]))]
    sizes = [size for size in sizes or main.sizes[:1] if size in program.data]
    for size in sizes:
        target.check_rows_apart(size)
    free, own_effects = _free_sizes(target, sizes, new_groups)
    needed = target.inputs | (evaluator.companion.population_inputs if own_effects else set())
    stand_ins = {
        name: stand_in(program.data[name], _typical(target, name)) for name in {*by_row} - needed
    }
    counts = {} if given else dict.fromkeys(sizes, _count(new_data, new, sizes))
    data = merge_with_fitted(program, grown, Data(new, counts), free, stand_ins)
    evaluator = replace(evaluator, values=data.values | {PRIOR_SWITCH: np.asarray(0)})
    evaluator = with_new_effects(evaluator, own_effects, seed)
    if new_groups and not own_effects:
        _check_old_groups(target, evaluator, grown)
    quantities = _quantities(target, evaluator, stand_ins.keys() - given, sizes)
    return NewRows(data, [name for name in given if name in needed], target.label, quantities)


def _having(variables: Mapping[str, Declaration], sizes: Sequence[str]) -> list[str]:
    return [name for name, own in variables.items() if set(own.dims).intersection(sizes)]


def _with_groups(target: Target, new: Data, by_row: list[str], new_groups: bool) -> StanData:
    """The fit's data with any new groups. Other data that are not of the rows must stay."""
    program, fitted = target.result.program, target.result.data
    others = [name for name in new.values if program.data[name].dims and name not in by_row]
    beside = {name: new.values.pop(name) for name in others}
    needed = target.inputs | target.table.evaluator.companion.population_inputs
    grown = Growth(program, fitted, new, beside, needed, new_groups).data
    changed = [name for name, own in beside.items() if not np.array_equal(own, grown.values[name])]
    changed += [name for name in new.columns if name not in by_row]
    if changed := [name for name in changed if name in needed]:
        inputs = listing(name for name in by_row if name in target.inputs)
        raise DataError(
            f"New values of {listing(changed)} would change what the parameters were fitted "
            f"against. A prediction takes {inputs or 'only a number of rows'}."
        )
    return grown


def _free_sizes(target: Target, sizes: list[str], new_groups: bool) -> tuple[list[str], list[str]]:
    """The sizes along which the rows are new, and the parameters that must be drawn for them."""
    program, used = target.result.program, target.table.evaluator.companion.parameters
    own_effects = [name for name in _having(program.parameters, sizes) if name in used]
    if not own_effects or new_groups:
        return sizes, own_effects
    if all(size in target.result.data.labels for size in sizes):  # the same rows again
        return [], []
    raise DataError(
        f"Each fitted row has its own entry of {listing(own_effects)}, so a new row is a new "
        f"group. {NEW_GROUPS}"
    )


def _only(new: Data, target: Target, by_row: list[str]) -> Data:
    """Without the columns that no quantity needs, which may have gaps: the outcome, above all."""
    own = target.table.evaluator.companion.generated.values()
    optional = {name for inputs in own for name in inputs}
    needed = target.inputs | target.table.evaluator.companion.population_inputs
    for name in by_row:
        cells = new.values.get(name)
        for table in new.tables if isinstance(new.columns.get(name), str) else ():
            cells = table.get(new.columns[name], cells)
        has_gaps = cells is not None and bool(np.any(pd.isna(np.asarray(cells))))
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


def _check_old_groups(target: Target, evaluator: Evaluator, grown: StanData) -> None:
    """Under a constraint that they add up to 0, say, new groups would move the old."""
    before = target.table.evaluator
    after = replace(
        evaluator, values={**before.values, **grown.values, PRIOR_SWITCH: np.asarray(0)}
    )
    if not target.agree(target.fingerprints(after), target.fingerprints(before)):
        raise target.refusal(TIED)


def _quantities(
    target: Target, evaluator: Evaluator, stood_in: set[str], resized: list[str]
) -> dict[str, Quantity]:
    table, main = TermTable.of(evaluator), target.main
    slots, shape = target.slots(table), table.shape_of(main) or ()
    if not np.prod(shape):
        raise DataError("The new data have no rows, so there is nothing to predict.")
    if not np.array_equal(np.sort(slots[slots > 0]), np.arange(1, np.prod(shape) + 1)):
        raise target.refusal(f"The program gives some of the new rows no distribution. {OWN_ROWS}")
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
