"""New data for a prediction, mapped and coded as the fit's data were."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.check import StanData, check_data
from bayeskit.data.files import with_tables_chosen
from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import Data
from bayeskit.data.tables import Columns, as_tables, matching_columns, names_in, row_sizes
from bayeskit.errors import DataError, listing
from bayeskit.language.program import NEW, Program


def rename_for_prediction(
    program: Program, fitted: StanData, new: Data, inputs: Sequence[str]
) -> Data:
    """Send `x`, or the column that the fit took `x` from, to whichever of the `inputs` it is.

    That is `x_new` if they have one, and not `x` itself.
    """
    new = with_tables_chosen(new, program)
    targets = {name.removesuffix(NEW): name for name in inputs} | {name: name for name in inputs}
    values = {targets.get(name, name): value for name, value in new.values.items()}
    columns = {targets.get(name, name): column for name, column in new.columns.items()}
    frames = list(new.tables)
    if loose := {name: values.pop(name) for name in list(values) if name not in program.data}:
        rows = max(
            (len(values[name]) for name in {*values} & {*inputs} if np.ndim(values[name])),
            default=1,
        )
        try:
            frames.append(
                pd.DataFrame(loose, None if any(map(np.ndim, loose.values())) else range(rows))
            )
        except ValueError:
            raise DataError(f"{listing(loose)}: not declared, nor columns of one length.") from None
    for name in list(values):
        terms = fitted.columns.get(name.removesuffix(NEW))
        if isinstance(terms, list) and _has_columns(values[name], terms):
            frames.append(values.pop(name))  # to be coded as the fit's table was
            columns[name] = terms
    # A table's other columns replace nothing.
    for name in {*inputs} - {*values, *columns, *program.sizes}:
        if found := _columns_for(name, program, fitted, frames):
            columns[name] = found
    lengths = [
        *map(len, frames),
        *(len(v) for v in values.values() if isinstance(v, Sized) and not np.isscalar(v)),
    ]
    for name in values.keys() & targets.values():  # one value serves for all new cases
        if len(program.data[name].sizes) == 1 and np.isscalar(values[name]):
            values[name] = [values[name]] * max(lengths, default=1)
    keys = _fitted_keys(program, fitted, columns, frames) | new.key_columns
    # A grid of new cases is no summary table, whatever its rows add up to.
    renamed = Data(
        *frames, values, labels=new.labels, keys=keys, allow_nan=new.allow_nan, allow_totals=True
    )
    renamed.columns = columns
    return renamed


def _has_columns(value: object, columns: Columns) -> bool:
    if not isinstance(value, pd.DataFrame):
        return False
    [table] = as_tables([value])
    return None not in table.headers(columns)


def _columns_for(
    name: str, program: Program, fitted: StanData, frames: list[pd.DataFrame]
) -> Columns | None:
    """The column of the variable's own name, or else those that the fit used, if any is there."""
    variable, stem, tables = program.data[name], name.removesuffix(NEW), as_tables(frames)
    from_fit = [fitted.columns.get(key) for key in (stem, Layout(program).picks.get(name, ""))]
    by_label = fitted.labels.get(variable.dims[1]) if len(variable.dims) == 2 else None
    by_name = matching_columns(program.data.get(stem, variable), Data(*frames), program)
    for option in filter(None, [name, *from_fit, by_label, by_name, stem]):
        if any(table.has(column) for table in tables for column in names_in(option, tables)):
            return option
    return None


def _fitted_keys(
    program: Program, fitted: StanData, columns: dict[str, Columns], frames: list[pd.DataFrame]
) -> dict[str, list[str]]:
    """A new long table has the key columns that the fit's had."""
    keys = {}
    for name in columns.keys() & program.data.keys():
        variable = program.data[name]
        sizes = row_sizes(variable, columns[name])
        if len(sizes) < 2:
            continue
        fitted_sizes = program.data.get(name.removesuffix(NEW), variable).dims
        for size, fitted_size in zip(sizes, fitted_sizes, strict=False):
            key = fitted.columns.get(fitted_size)
            if isinstance(key, str) and any(_has_columns(frame, key) for frame in frames):
                keys[size] = [key]
    return keys


def merge_with_fitted(
    program: Program,
    fitted: StanData,
    new: Data,
    free: Sequence[str] = (),
    stand_ins: Mapping[str, Any] | None = None,
) -> StanData:
    """The fit's data with the new values in place.

    The sizes of parameters and groups stay, unless they are `free`. Data that have such a size and
    are not given come from `stand_ins`.
    """
    layout = Layout(program)
    fixed = {word for v in program.parameters.values() for size in v.sizes for word in size.names}
    fixed = (fixed | {*layout.size_of.values()}) & program.sizes - {*free}
    given = [v for name, v in program.data.items() if name in {*new.values, *new.columns}]
    resized = {v.dims[0] for v in given if v.dims and not v.dims[0].isdigit()} - fixed
    resized = resized if stand_ins is None else {*free}
    labels = {dim: own for dim, own in fitted.labels.items() if dim not in resized}
    # A fit that 0.1.0 saved has the labels of an index under its bound, even if that is a number.
    labels |= {axis: labels[size] for axis, size in layout.size_of.items() if size in labels}
    # Even if as many, the new rows are not the old ones, and must not meet the old columns.
    inputs = (stand_ins is None and program.prediction_inputs) or program.data
    stale = {name for name in inputs if resized.intersection(program.data[name].dims)}
    old = {name: value for name, value in fitted.values.items() if name not in stale}
    old |= {name: own for name, own in (stand_ins or {}).items() if name in stale}
    merged = Data(new, {size: old[size] for size in fixed})
    merged.matches_by_name = False
    return check_data(program, merged, old, labels)
