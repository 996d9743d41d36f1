"""The group that each entry of an outcome is in, by a variable or a column that the user names."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.check import StanData
from bayeskit.data.indexes import Layout
from bayeskit.data.inputs import fold
from bayeskit.data.keys import as_text
from bayeskit.data.predictors import levels_key
from bayeskit.errors import OptionError, listing, suggestion
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import Indices


class _Grouping(NamedTuple):
    """The group of each position along an axis of the outcome or, with no axis, of each entry."""

    axis: int | None
    groups: Any


def groups_of(
    result: Result, by: Any, sizes: Sequence[str], shape: Sequence[int], cells: Indices
) -> pd.Categorical:
    """`by` is a name, or a value for each row. `cells` count the entries row by row, from 0."""
    if not shape or np.any(cells < 0):
        raise OptionError("by= needs an outcome in which each observation has a row of the data.")
    if isinstance(by, str):
        known = dict(_groupings(result, list(sizes), shape))
        names = [name for name in known if name == by] or [n for n in known if fold(n) == fold(by)]
        if not names:
            hint = suggestion(by, known) or f" It has {listing(known, 20)}."
            raise OptionError(
                f"by is {by!r}, which the program does not read.{hint} For another column, pass "
                f"the column itself, as in by=table[{by!r}]."
            )
        axis, groups = known[names[0]]
    else:
        axis, groups = 0, _given(by, shape[0], result.data.labels.get(sizes[0]))
    places = cells if axis is None else np.unravel_index(cells, shape)[axis]
    found: pd.Categorical = groups[places].remove_unused_categories()
    return found


def title_of(by: Any) -> str:
    return by if isinstance(by, str) else str(getattr(by, "name", None) or "group")


def _given(by: Any, rows: int, labels: list[str] | None) -> Any:
    column = pd.Series(by) if np.ndim(by) == 1 else pd.Series([None])
    if labels:  # the rows may have been put in the order of their labels
        column = column.set_axis(as_text(column.index))
        column = column.reindex(labels) if column.index.is_unique else column[:0]
    if len(column) != rows or column.hasnans:
        how = "a Series indexed by their labels" if labels else "in the order of the table"
        raise OptionError(f"by must be a name, or a group for each of the {rows:,} rows: {how}.")
    return pd.Categorical(column)


def _groupings(
    result: Result, sizes: list[str], shape: Sequence[int]
) -> Iterator[tuple[str, _Grouping]]:
    program, data, picks = result.program, result.data, Layout(result.program).picks

    def named(name: str, axis: int | None, codes: Any, labelled: str) -> dict[str, _Grouping]:
        grouping = _Grouping(axis, _coded(codes, data.labels.get(labelled)))
        return dict.fromkeys([name, data.column_of(name)], grouping)

    for axis, size in enumerate(sizes if len(sizes) > 1 else ()):
        yield from named(size, axis, np.arange(1, shape[axis] + 1), size).items()
    for name, variable in program.data.items():
        if variable.base not in ("int", "real") or not set(variable.dims[:1]) & set(sizes):
            continue
        values, axis, picked = data.values[name], sizes.index(variable.dims[0]), picks.get(name, "")
        if values.ndim == 1:
            yield from named(name, axis, values, picked).items()
            # The groups of those groups, such as each classroom's school.
            for outer, own in program.data.items():
                if own.dims == (picked,) and own.base == "int":
                    codes = data.values[outer][values - 1]
                    yield from named(outer, axis, codes, picks.get(outer, "")).items()
        elif variable.dims == tuple(sizes):
            yield from named(name, None, values.ravel(), picked).items()
        elif values.ndim == 2:
            for header, groups in _columns(data, name, variable.dims[1]):
                yield header, _Grouping(axis, groups)


def _columns(data: StanData, name: str, size: str) -> Iterator[tuple[str, Any]]:
    """Those of a matrix of predictors, with each text column put together from its indicators."""
    columns = dict(zip(data.labels.get(size, []), data.values[name].T, strict=False))
    for header, column in columns.items():
        yield header, _coded(column, None)
    for header in dict.fromkeys(own.rpartition("=")[0] for own in columns):
        if levels := data.labels.get(levels_key(name, header)):
            steps = (n * columns[f"{header}={level}"] for n, level in enumerate(levels[1:], 1))
            yield header, _coded(np.asarray(1 + sum(steps), int), levels)


def _coded(values: NDArray[Any], labels: list[str] | None) -> Any:
    if labels:
        return pd.Categorical.from_codes(values - 1, pd.Index(labels))
    levels, codes = np.unique(values, return_inverse=True)
    return pd.Categorical.from_codes(codes, as_text(pd.Index(levels)))
