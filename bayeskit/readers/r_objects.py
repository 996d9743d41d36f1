"""R's vectors, factors, lists and data frames as Python values, whichever file they came from."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.errors import DataError
from bayeskit.readers.value_labels import with_value_labels

# Classes that change how R prints a value, and not what its numbers mean.
_PLAIN = {
    *("numeric", "double", "integer", "logical", "character", "complex", "list"),
    *("matrix", "array", "table", "xtabs", "ts", "mts", "AsIs", "noquote", "glue"),
    *("labelled", "haven_labelled", "haven_labelled_spss", "vctrs_vctr"),
}
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}
_EPOCH = np.datetime64(0, "us")


@dataclass
class RObject:
    """A vector, a list, or None for what holds no data, such as NULL or a function.

    An NA is a masked entry or NaN among numbers, and None among text.
    """

    values: "NDArray[Any] | list[RObject] | None"
    attributes: "dict[str, RObject]" = field(default_factory=dict)

    def get(self, attribute: str) -> list[Any]:
        """The entries of an attribute that is a vector."""
        values = self.attributes[attribute].values if attribute in self.attributes else None
        return list(values.tolist()) if isinstance(values, np.ndarray) else []


class Workspace(dict[str, Any]):
    """The objects of an R file by name. Its data frames and lists may hold a model's variables."""


class _NotDataError(DataError):
    """An object that we cannot convert. It need not spoil the others in its file."""


def convert_file(objects: list[tuple[str | None, RObject]]) -> pd.DataFrame | dict[str, Any]:
    """A file's only data frame or list; otherwise its objects by name."""
    objects = [(name, own) for name, own in objects if own.values is not None]
    if not objects:
        raise DataError("the file is empty, or holds no data.")
    if len(objects) == 1 and isinstance(objects[0][1].values, list):
        found = _convert(objects[0][1])
        if isinstance(found, pd.DataFrame | dict):
            return found
    pairs = []
    for name, own in objects:
        if name is not None:
            pairs.append((name, own))
        elif isinstance(own.values, list) and own.get("names"):  # BUGS may have several lists
            pairs += zip(own.get("names"), own.values, strict=True)
        elif len(objects) == 1:
            return _unnamed(own)
        else:
            raise DataError("a value has no name. Write each as name <- value.")
    found = _by_name(pairs)
    has_tables = any(isinstance(value, pd.DataFrame | dict) for value in found.values())
    return Workspace(found) if has_tables else found


def _unnamed(own: RObject) -> pd.DataFrame:
    """A bare vector or matrix, with the column names that R's as.data.frame gives it."""
    value = _convert(own)
    if isinstance(value, list) or np.ndim(value) > 2:
        raise DataError("its value has no name. In R, save list(y = value) instead.")
    table = pd.DataFrame(value if np.ndim(value) else [value])
    table.columns = pd.Index(f"V{n}" for n in range(1, table.shape[1] + 1))
    dimnames = own.attributes.get("dimnames", RObject(None)).values
    if isinstance(dimnames, list) and len(dimnames) == 2:
        rows, columns = (names.values for names in dimnames)
        table.index = table.index if rows is None else pd.Index(rows)
        table.columns = table.columns if columns is None else pd.Index(columns)
    return table


def _by_name(pairs: list[tuple[str, RObject]], *, as_columns: bool = False) -> dict[str, Any]:
    found: dict[str, Any] = {}
    faults = []
    for name, own in pairs:
        if not name:
            raise DataError("an entry of a list has no name. Write each as name = value.")
        if name in found:
            if as_columns or not np.array_equal(found[name], _convert(own)):
                raise DataError(f"{name!r} is given more than once. Keep one.")
            continue
        try:
            if own.values is not None:
                found[name] = _column(own) if as_columns else _convert(own)
        except _NotDataError as error:
            faults.append(f"{name}: {error}")
    if faults and not found:
        raise _NotDataError(faults[0])
    for fault in faults:
        warnings.warn(f"Left out of the data file is {fault}", stacklevel=2)
    return found


def _convert(own: RObject) -> Any:
    if isinstance(own.values, list):
        if "data.frame" in own.get("class"):
            return _table(own, own.values)
        _refuse_unknown_classes(own)
        if own.get("names"):
            return _by_name(list(zip(own.get("names"), own.values, strict=True)))
        return [_convert(item) for item in own.values]
    if own.values is None:
        raise _NotDataError("it is a function, or something else that holds no data.")
    values, shape = _vector(own, own.values), own.get("dim")
    if not shape:
        is_scalar = isinstance(values, np.ndarray) and len(values) == 1
        return values.tolist()[0] if is_scalar else values
    if not all(isinstance(n, int | float) and n >= 0 and n % 1 == 0 for n in shape):
        raise DataError(f"{shape} are not the dimensions of an array.")
    if math.prod(shape) != len(values):
        raise DataError(f"{len(values)} values do not fill dimensions {shape}.")
    return np.reshape(np.asarray(values), [int(n) for n in shape], order="F")


def _vector(own: RObject, stored: NDArray[Any]) -> Any:
    classes = own.get("class")
    if "integer64" in classes:  # the bits of a 64-bit integer, in a double
        whole = stored.astype(np.float64).view(np.int64)
        stored = np.ma.masked_equal(whole, np.iinfo(np.int64).min)
    values = np.asarray(stored)
    if np.ma.is_masked(stored):
        values = np.where(np.ma.getmaskarray(stored), np.nan, values)
    if "factor" in classes:
        return _factor(values, own.get("levels"), is_ordered="ordered" in classes)
    if "Date" in classes:
        return _seconds(values, _SECONDS["days"]) + _EPOCH
    if "POSIXct" in classes:
        return pd.DatetimeIndex(_seconds(values, 1) + _EPOCH).tz_localize("UTC")
    if "difftime" in classes and own.get("units") in ([unit] for unit in _SECONDS):
        return _seconds(values, _SECONDS[own.get("units")[0]])
    if "integer64" not in classes:
        _refuse_unknown_classes(own)
    missing = _is_declared_missing(own, values)
    return np.where(missing, np.nan, values) if missing.any() else values


def _refuse_unknown_classes(own: RObject) -> None:
    unknown = [name for name in own.get("class") if name not in _PLAIN]
    if unknown:
        raise _NotDataError(
            f"it has the R class {unknown[0]!r}, which cannot be read. In R, convert it with "
            "as.numeric(), as.character() or as.data.frame()."
        )


def _factor(codes: NDArray[Any], levels: list[Any], *, is_ordered: bool) -> pd.Categorical:
    present = ~pd.isna(codes)
    if not np.isin(codes[present], np.arange(1, len(levels) + 1)).all():
        raise DataError("a factor has codes that are not among its levels.")
    categories = pd.Index(levels).dropna().unique()  # addNA() makes a level of NA
    positions = np.append(-1, categories.get_indexer(pd.Index(levels)))
    from_zero = positions[np.where(present, codes, 0).astype(int)]
    return pd.Categorical.from_codes(from_zero, categories, ordered=is_ordered)


def _seconds(values: NDArray[Any], unit: int) -> pd.TimedeltaIndex:
    """In microseconds, since nanoseconds reach only 292 years."""
    finite = np.where(np.isfinite(values), values, np.nan)
    return pd.TimedeltaIndex(np.round(finite * unit * 1e6).astype("timedelta64[us]"))


def _is_declared_missing(own: RObject, values: NDArray[Any]) -> NDArray[np.bool_]:
    """The codes for missing values that the haven package brings from SPSS."""
    missing = np.isin(values, own.get("na_values"))
    if len(own.get("na_range")) == 2:
        lowest, highest = own.get("na_range")
        missing |= (values >= lowest) & (values <= highest)
    return missing


def _column(own: RObject) -> Any:
    if isinstance(own.values, list):
        raise _NotDataError("it is a column of lists. In R, flatten it with unlist().")
    assert own.values is not None
    if own.values.dtype == bool and np.ma.is_masked(own.values) and not own.get("dim"):
        return pd.array(own.values.tolist(), dtype="boolean")
    return _convert(own) if own.get("dim") else _vector(own, own.values)


def _table(own: RObject, stored: list[RObject]) -> pd.DataFrame:
    pairs = list(zip(own.get("names"), stored, strict=True))
    columns = []
    for name, values in _by_name(pairs, as_columns=True).items():
        if values.ndim == 1 or values.shape[1:] == (1,):  # scale() gives a matrix of one column
            columns.append((name, values.ravel() if values.ndim > 1 else values))
        else:
            columns += [(f"{name}.{n}", part) for n, part in enumerate(values.T, 1)]
    if len(dict(columns)) < len(columns):
        raise DataError("two columns have the same name. Rename one.")
    table = pd.DataFrame(dict(columns))
    row_names = own.get("row.names")
    if row_names != [str(n) for n in range(1, len(table) + 1)] and isinstance(row_names[0], str):
        table.index = pd.Index(row_names)
    labels = {name: _value_labels(column) for name, column in pairs if name in table}
    return with_value_labels(table, {name: found for name, found in labels.items() if found})


def _value_labels(column: RObject) -> dict[Any, str]:
    labels = column.attributes.get("labels")
    if labels is None or not isinstance(labels.values, np.ndarray) or not labels.get("names"):
        return {}
    is_data = ~pd.isna(labels.values) & ~_is_declared_missing(column, labels.values)
    texts = np.array(labels.get("names"), object)
    return dict(zip(labels.values[is_data].tolist(), texts[is_data], strict=True))
