"""What counts as a label, and its form as text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.errors import DataError
from bayeskit.language.declarations import Declaration


def as_labelled(value: Any, variable: Declaration) -> Any:
    if isinstance(value, Mapping) and len(variable.sizes) == 1:
        series = pd.Series(value)  # keys from 0 are row numbers, as in DataFrame.to_dict()
        is_from_zero = series.index.equals(pd.RangeIndex(len(series)))
        return series if is_from_zero else series.set_axis(as_text(series.index))
    is_rows = isinstance(value, list) and value and all(isinstance(r, pd.Series) for r in value)
    if is_rows and all(row.index.dtype.kind not in "iu" for row in value):
        return pd.DataFrame(value).reset_index(drop=True)
    return value


def axes_of(value: Any, name: str) -> list["pd.Index[Any] | None"]:
    """The index along each axis of a pandas or xarray object, or of a list of tables."""
    if isinstance(value, pd.Series | pd.DataFrame):
        return list(value.axes)
    if hasattr(value, "indexes") and hasattr(value, "dims"):
        return [value.indexes.get(dim) for dim in value.dims]
    if not (isinstance(value, list) and value and all(isinstance(v, pd.DataFrame) for v in value)):
        return []
    axes: list[pd.Index[Any] | None] = [None]
    for first, *others in zip(*(table.axes for table in value), strict=True):
        unlike = [axis for axis in others if not axis.equals(first)]
        if any(set(axis) == set(first) for axis in unlike):
            raise DataError(f"The tables in {name} have their labels in different orders.")
        axes.append(None if unlike else first)
    return axes


def flatten(value: Any) -> "pd.Series[Any]":
    if isinstance(value, pd.Series | pd.Categorical | pd.Index):
        return pd.Series(value)
    return pd.Series(np.asarray(value, dtype=object).ravel()).infer_objects()


def holds_labels(value: Any) -> bool:
    dtype = getattr(value, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype):
        return True
    if dtype is not None and dtype.kind in "iufc":
        return False
    kind = pd.api.types.infer_dtype(flatten(value), skipna=True)
    return kind in ("string", "boolean", "date", "datetime", "datetime64", "period")


def is_ordered(value: Any) -> bool:
    dtype = getattr(value, "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)


def is_numbered(value: Any) -> bool:
    dtype = getattr(value, "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "iuf"


def as_text(labels: pd.Index) -> pd.Index:
    """Labels are compared and kept as text, so 7, 7.0 and "7" name the same group."""
    if isinstance(labels, pd.MultiIndex):
        return pd.Index([":".join(map(str, parts)) for parts in labels])
    if isinstance(labels, pd.CategoricalIndex):
        labels = labels.astype(labels.categories.dtype)
    text = labels.astype(str).fillna("nan")
    padding = {"f": ".0", "M": " 00:00:00"}.get(labels.dtype.kind)
    return text.str.removesuffix(padding) if padding else text


def in_label_order(value: Any, variable: Declaration, labels: Mapping[str, list[str]]) -> Any:
    """Order each axis of a Series, dict or table by its size's labels, if it has just those."""
    value = as_labelled(value, variable)
    axes = value.axes if isinstance(value, pd.Series | pd.DataFrame) else []
    for position, (axis, dim) in enumerate(zip(axes, variable.dims, strict=False)):
        if dim in labels and sorted(own := as_text(axis)) == sorted(labels[dim]):
            value = value.take(own.get_indexer(pd.Index(labels[dim])), axis=position)
    return value
