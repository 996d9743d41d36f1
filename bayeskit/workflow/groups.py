"""The group that each entry of an outcome is in, by a variable or a column that the user names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import fold
from bayeskit.data.keys import as_text
from bayeskit.errors import OptionError, listing, suggestion
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import Indices


def groups_of(
    result: Result, by: str, sizes: Sequence[str], shape: Sequence[int], cells: Indices
) -> pd.Categorical:
    """`cells` count the outcome's entries row by row, from 0."""
    known = _groupings(result, sizes, shape)
    matches = [name for name in known if name == by] or [n for n in known if fold(n) == fold(by)]
    if not matches or np.any(cells < 0):
        hint = suggestion(by, known) or f" Choose from {listing(known, 20) or 'nothing'}."
        raise OptionError(f"by is {by!r}, which gives no group to each observation.{hint}")
    axis, groups = known[matches[0]]
    rows = np.unravel_index(cells, shape)[axis] if axis is not None else cells
    return groups[rows].remove_unused_categories()


def _groupings(
    result: Result, sizes: Sequence[str], shape: Sequence[int]
) -> dict[str, tuple[int | None, pd.Categorical]]:
    program, data, layout = result.program, result.data, Layout(result.program)
    found: dict[str, tuple[int | None, pd.Categorical]] = {}

    def add(names: Sequence[object], axis: int | None, groups: pd.Categorical) -> None:
        found.update({name: (axis, groups) for name in names if isinstance(name, str)})

    for axis, size in enumerate(sizes if len(sizes) > 1 else ()):
        add(
            [size, data.columns.get(size)],
            axis,
            _coded(np.arange(1, shape[axis] + 1), data.labels.get(size)),
        )
    for name, variable in program.data.items():
        if (
            variable.base not in ("int", "real")
            or not variable.dims
            or variable.dims[0] not in sizes
        ):
            continue
        values, axis = data.values[name], list(sizes).index(variable.dims[0])
        picked = layout.picks.get(name, "")
        if len(variable.dims) == 1 or variable.dims == tuple(sizes):
            groups = _coded(values.ravel(), data.labels.get(picked))
            add([name, data.columns.get(name)], axis if values.ndim == 1 else None, groups)
        elif len(variable.dims) == 2:
            headers = data.labels.get(variable.dims[1], [])
            for header, column in zip(headers, values.T, strict=False):
                add([header], axis, _coded(column, None))
            for key, levels in data.labels.items():
                if key.startswith(f"{name}:") and f"{key[len(name) + 1 :]}={levels[-1]}" in headers:
                    column_name = key[len(name) + 1 :]
                    indicators = [headers.index(f"{column_name}={own}") for own in levels[1:]]
                    codes = 1 + values[:, indicators] @ np.arange(1, len(levels))
                    add([column_name], axis, _coded(codes.astype(int), levels))
        # The groups of those groups, such as each classroom's school.
        for outer, own in program.data.items():
            if picked and values.ndim == 1 and own.dims == (picked,) and own.base == "int":
                labels = data.labels.get(layout.picks.get(outer, ""))
                add(
                    [outer, data.columns.get(outer)],
                    axis,
                    _coded(data.values[outer][values - 1], labels),
                )
    return found


def _coded(values: np.ndarray, labels: list[str] | None) -> Any:
    if labels:
        return pd.Categorical.from_codes(values - 1, pd.Index(labels))
    levels, codes = np.unique(values, return_inverse=True)
    return pd.Categorical.from_codes(codes, as_text(pd.Index(levels)))
