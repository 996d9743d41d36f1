"""What counts as a label, and its form as text."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.program.declarations import Declaration


def as_labelled(value: Any, variable: Declaration) -> Any:
    if isinstance(value, Mapping) and len(variable.sizes) == 1:
        return pd.Series(value)
    is_rows = isinstance(value, list) and value and all(isinstance(r, pd.Series) for r in value)
    if is_rows and all(row.index.dtype.kind not in "iu" for row in value):
        return pd.DataFrame(value).reset_index(drop=True)
    return value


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


def is_ordered(column: "pd.Series[Any]") -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def is_numbered(value: Any) -> bool:
    dtype = getattr(value, "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "iuf"


def as_text(labels: pd.Index) -> pd.Index:
    """Labels are compared and kept as text, so 7, 7.0 and "7" name the same group."""
    if isinstance(labels, pd.MultiIndex):
        return pd.Index([":".join(map(str, parts)) for parts in labels])
    if isinstance(labels, pd.CategoricalIndex):
        labels = labels.astype(labels.categories.dtype)
    text = labels.astype(str)
    return text.str.removesuffix(".0") if labels.dtype.kind == "f" else text


def in_label_order(value: Any, variable: Declaration, labels: Mapping[str, list[str]]) -> Any:
    """Order each axis of a Series, dict or table by its size's labels, if it has just those."""
    value = as_labelled(value, variable)
    axes = value.axes if isinstance(value, pd.Series | pd.DataFrame) else []
    for position, (axis, dim) in enumerate(zip(axes, variable.dims, strict=False)):
        if dim in labels and sorted(own := as_text(axis)) == sorted(labels[dim]):
            value = value.take(own.get_indexer(pd.Index(labels[dim])), axis=position)
    return value
