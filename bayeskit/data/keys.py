"""Keys: the distinct labels that one input gives to an axis, and their form as text."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayeskit.errors import DataError, listing
from bayeskit.language.declarations import Declaration

KEEP_UNLABELLED = "Remove such a row or, if it is real, give it a label, such as 'unknown'."
_NO_LABEL = ("", "#N/A")  # not "NA", which is also Namibia
_LABEL_TYPES = ("string", "boolean", "date", "time", "period")  # how pandas' names for them start


class Origin(Enum):
    """How an input came by the order of its keys."""

    WRITTEN = auto()  # the columns of a matrix
    LISTED = auto()  # one row or entry for each key
    FOUND = auto()  # among the values of a column, where the order is an accident


@dataclass(frozen=True)
class Keys:
    """Distinct labels, as the user's own objects and as `text`. `source` names the input."""

    own: pd.Index
    text: pd.Index
    source: str
    origin: Origin
    column: str | None = None

    @cached_property
    def categories(self) -> "pd.Index[str] | None":
        """All the categories of a Categorical, in their order."""
        if isinstance(self.own.dtype, pd.CategoricalDtype):
            return as_text(categories_of(self.own.dtype)).unique()
        return None

    @property
    def is_ordered(self) -> bool:
        return isinstance(self.own.dtype, pd.CategoricalDtype) and bool(self.own.dtype.ordered)


class Coded(NamedTuple):
    """For each value its place among the `keys`, from 0; or -1 where its label is missing."""

    codes: NDArray[np.intp]
    keys: Keys


# What an input has along one axis: keys, pandas' row numbers, or nothing.
Along = Keys | pd.Index | None


def as_text(labels: pd.Index) -> "pd.Index[str]":
    """Labels are compared and kept as text, so 7, 7.0, "7" and " 7" name the same group."""
    if isinstance(labels, pd.MultiIndex):
        parts = (as_text(labels.get_level_values(n)) for n in range(labels.nlevels))
        return pd.Index([":".join(label) for label in zip(*parts, strict=True)])
    labels = without_categories(labels)
    text = labels.astype(str).fillna("nan")
    if padding := {"f": ".0", "M": " 00:00:00"}.get(labels.dtype.kind):
        return text.str.removesuffix(padding)
    if labels.dtype.kind in "iub":
        return text
    return (text if _is_ascii(text) else text.str.normalize("NFC")).str.strip()


def categories_of(dtype: pd.CategoricalDtype) -> pd.Index:
    return dtype.categories[~dtype.categories.isin(_NO_LABEL)]


def among(labels: pd.Index, others: pd.Index) -> NDArray[np.bool_]:
    """As `labels.isin(others)`, which is slow for many labels in Arrow's strings."""
    return others.unique().get_indexer(labels) >= 0


def _is_ascii(text: pd.Index) -> bool:
    return bool(pc.all(pc.string_is_ascii(pa.array(text, pa.large_string()))).as_py())


def without_categories(labels: pd.Index) -> pd.Index:
    return pd.Index(np.asarray(labels)) if isinstance(labels, pd.CategoricalIndex) else labels


def flatten(value: Any) -> "pd.Series[Any]":
    """All the cells of a value, the last index changing fastest."""
    if isinstance(value, pd.Series | pd.Categorical | pd.Index):
        return pd.Series(value)
    types = set(value.dtypes) if isinstance(value, pd.DataFrame) else set()
    cells = np.asarray(value, dtype=None if isinstance(value, np.ndarray) else object).ravel()
    return pd.Series(cells, dtype=types.pop() if len(types) == 1 else None).infer_objects()


def holds_labels(value: Any) -> bool:
    """Whether a value is text, dates or a Categorical, and so cannot be codes."""
    dtype = getattr(value, "dtype", None)
    if dtype is not None and dtype.kind in "iufc":
        return False
    cells = flatten(value)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return True
    return pd.api.types.infer_dtype(cells, skipna=True).startswith(_LABEL_TYPES)


def factorize(cells: "pd.Series[Any]", source: str, column: str | None = None) -> Coded:
    """Code a column by its labels, in the order in which they first appear."""
    codes, own = pd.factorize(cells)
    text = as_text(own)
    is_label = ~text.isin(_NO_LABEL)
    if not is_label.all() or not (text.equals(own) or text.is_unique):
        kept = is_label & ~text.duplicated()
        codes = np.append(text[kept].get_indexer(text), -1)[codes]
        own, text = own[kept], text[kept]
    return Coded(codes, Keys(own, text, source, Origin.FOUND, column))


def code_column(cells: "pd.Series[Any]", column: str) -> Coded:
    """Code a column that says where each row belongs, so that no row may lack a label."""
    coded = factorize(cells, f"the column {column!r}", column)
    if len(rows := np.flatnonzero(coded.codes < 0)):
        raise DataError(
            f"The label in the column {column!r} is missing in row {listing(rows + 1)}. "
            + KEEP_UNLABELLED
        )
    return coded


def refuse_lookalikes(labels: "pd.Index[str]", source: str) -> None:
    """They may be a slip, or as distinct as the genotypes Aa and aa."""
    plain = labels if _is_ascii(labels) else labels.str.normalize("NFKC").str.casefold()
    plain = plain.str.lower().str.rstrip(".").str.replace(r"\s+", " ", regex=True)
    if len(twins := labels[plain.duplicated(keep=False)]):
        raise DataError(
            f"{source} has labels that look alike: "
            f"{listing(map(repr, sorted(twins, key=str.casefold)))}. Spell them alike or, if they "
            "are meant to differ, pass that column as a pandas.Categorical."
        )


def count_from_one(numbers: Any) -> bool:
    """Whether these are 1, 2, 3 and so on, in that order."""
    if numbers.dtype.kind not in "iuf" or not len(numbers):
        return False
    return np.array_equal(pd.Series(numbers).to_numpy(float), np.arange(1, len(numbers) + 1))


def is_discrete(column: "pd.Series[Any]") -> bool:
    """Whether a column has no fractions. Whole numbers are floats if one of them is missing."""
    return column.dtype.kind != "f" or not np.any(np.modf(column.dropna().to_numpy(float))[0])


def along_index(index: "pd.Index[Any] | None", source: str, *, is_indexed: bool = False) -> Along:
    """A pandas index as keys, unless it only numbers the rows.

    Unnamed integers are row numbers, but for the codes 1 to J on an axis that `is_indexed`.
    """
    if index is None:
        return None
    if index.name is None and index.dtype.kind in "iu":
        if not (is_indexed and count_from_one(index.sort_values())):
            return index
    elif not index.is_unique:
        return index
    text = as_text(index)
    if not (text.equals(index) or text.is_unique):
        raise DataError(f"{source} has the label {text[text.duplicated()][0]!r} more than once.")
    if not isinstance(index, pd.MultiIndex) and (index.hasnans or text.isin(_NO_LABEL).any()):
        rows = np.flatnonzero(index.isna() | text.isin(_NO_LABEL)) + 1
        raise DataError(f"{source} has no label in row {listing(rows)}. {KEEP_UNLABELLED}")
    return Keys(index, text, source, Origin.LISTED, None if index.name is None else str(index.name))


def as_labelled(value: Any, variable: Declaration) -> Any:
    """A dict, or a list of Series, as the pandas object that has its labels."""
    if isinstance(value, Mapping) and len(variable.sizes) == 1:
        series = pd.Series(value)  # keys from 0 are row numbers, as in DataFrame.to_dict()
        is_from_zero = series.index.equals(pd.RangeIndex(len(series)))
        return series if is_from_zero else series.set_axis(as_text(series.index))
    is_rows = isinstance(value, list) and value and all(isinstance(r, pd.Series) for r in value)
    if is_rows and all(row.index.dtype.kind not in "iu" for row in value):
        return pd.DataFrame(value).reset_index(drop=True)
    return value


def indexes_of(value: Any, name: str) -> list["pd.Index[Any] | None"]:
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
            raise DataError(
                f"The tables in {name} have their labels in different orders. Give them one order."
            )
        axes.append(None if unlike else first)
    return axes


def in_label_order(value: Any, variable: Declaration, labels: Mapping[str, list[str]]) -> Any:
    """Order each axis of a Series, dict or table by its size's labels, if it has just those."""
    value = as_labelled(value, variable)
    axes = value.axes if isinstance(value, pd.Series | pd.DataFrame) else []
    for position, (axis, size) in enumerate(zip(axes, variable.dims, strict=False)):
        own = as_text(axis)
        # The labels of a size such as 60 are kept under the name of its index.
        options = labels.values() if size.isdigit() else [labels.get(size, [])]
        if same := [option for option in options if sorted(option) == sorted(own)]:
            value = value.take(own.get_indexer(pd.Index(same[0])), axis=position)
    return value
