"""Stata's and SPSS's labelled numbers, which are categories or quantities as the model has it."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

_CODES = "bayeskit.codes"


def with_value_labels(table: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]]) -> pd.DataFrame:
    """Make an unordered Categorical of each column whose every value has a label of its own.

    A column with a few labels, such as 99 for "99 or older", is a quantity and keeps its numbers.
    """
    for name, own in labels.items():
        values = table[name]
        is_labelled = values.notna().any() and values.dropna().isin(list(own)).all()
        if is_labelled and values.dtype.kind in "iuf" and len(set(own.values())) == len(own):
            codes = {label: float(code) for code, label in sorted(own.items())}
            table[name] = pd.Categorical(values.map(own), categories=list(codes))
            table.attrs.setdefault(_CODES, {})[name] = codes
    return table


def as_numbers(table: pd.DataFrame, column: Any) -> "pd.Series[Any]":
    """Return a labelled column as the numbers that its file holds, and any other as it is."""
    values: pd.Series[Any] = table[column]
    codes = table.attrs.get(_CODES, {}).get(column)
    if codes and isinstance(values.dtype, pd.CategoricalDtype):
        is_as_read = list(values.cat.categories) == list(codes)
        if is_as_read:
            return values.map(codes).astype(float)
    return values
