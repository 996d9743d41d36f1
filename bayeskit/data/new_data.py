"""New data for a prediction, mapped and coded as the fit's data were."""

from collections.abc import Sized

import numpy as np
import pandas as pd

from bayeskit.data.check import StanData, check_data
from bayeskit.data.inputs import Data, find_column
from bayeskit.data.tables import matching_columns
from bayeskit.errors import DataError, listing
from bayeskit.language.program import NEW, Program


def rename_for_prediction(program: Program, fitted: StanData, new: Data) -> Data:
    """Send `x`, or the column that the fit took `x` from, to `x_new` where the program has one."""
    targets = {name.removesuffix(NEW): name for name in program.prediction_inputs}
    values = {targets.get(name, name): value for name, value in new.values.items()}
    columns = {targets.get(name, name): column for name, column in new.columns.items()}
    tables = list(new.tables)
    if loose := {name: values.pop(name) for name in list(values) if name not in program.data}:
        try:
            tables.append(pd.DataFrame(loose, None if any(map(np.ndim, loose.values())) else [0]))
        except ValueError:
            raise DataError(f"{listing(loose)}: not declared, nor columns of one length.") from None
    # Where the program has inputs for prediction, a table's other columns replace nothing.
    for name in {*(targets.values() or program.data)} - {*values, *columns, *program.sizes}:
        variable, stem = program.data[name], name.removesuffix(NEW)
        from_fit = [fitted.columns.get(key) for key in (stem, variable.indexes or "")]
        by_label = fitted.labels.get(variable.dims[1]) if len(variable.dims) == 2 else None
        by_name = matching_columns(program.data.get(stem, variable), Data(*tables), program)
        for option in filter(None, [name, *from_fit, by_label, by_name, stem]):
            wanted = [option] if isinstance(option, str) else option
            if any(find_column(table, column) is not None for table in tables for column in wanted):
                columns.setdefault(name, option)
    lengths = [
        *map(len, tables),
        *(len(v) for v in values.values() if isinstance(v, Sized) and not np.isscalar(v)),
    ]
    for name in values.keys() & targets.values():  # one value serves for all new cases
        if len(program.data[name].sizes) == 1 and np.isscalar(values[name]):
            values[name] = [values[name]] * max(lengths, default=1)
    renamed = Data(*tables, values, labels=new.labels, allow_nan=new.allow_nan)
    renamed.columns = columns
    return renamed


def merge_with_fitted(program: Program, fitted: StanData, new: Data) -> StanData:
    """The fit's data with the new values in place. The sizes of parameters and groups stay."""
    fixed = {word for v in program.parameters.values() for size in v.sizes for word in size.names}
    fixed = (fixed | {variable.indexes or "" for variable in program.data.values()}) & program.sizes
    given = [v for name, v in program.data.items() if name in {*new.values, *new.columns}]
    resized = {v.dims[0] for v in given if v.dims and not v.dims[0].isdigit()} - fixed
    labels = {dim: own for dim, own in fitted.labels.items() if dim not in resized}
    # Even if as many, the new rows are not the old ones, and must not meet the old columns.
    inputs = program.prediction_inputs or program.data
    stale = {name for name in inputs if resized.intersection(program.data[name].dims)}
    old = {name: value for name, value in fitted.values.items() if name not in stale}
    merged = Data(new, {size: old[size] for size in fixed})
    merged.matches_by_name = False
    return check_data(program, merged, old, labels)
