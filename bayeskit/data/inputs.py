"""`Data`: the user's mappings, tables and files, and what they say of the mapping."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from bayeskit.errors import DataError, listing
from bayeskit.readers.formats import read_data


class Data:
    """Tables, files and constants for a model, and how they map onto its data block.

    Columns are matched to variables by name, so only the exceptions need saying.

    Parameters
    ----------
    *sources
        DataFrames (pandas or Polars), mappings and paths: say, a table of observations and a
        table of groups.
    labels
        The column that names a table's rows, or the groups that they belong to.
    allow_nan
        Variables in which NaN is meant, and does not stand for a missing value.
    **variables
        For a variable of the data block: the name of a column, a list of such names to make a
        matrix, or else its value.

    Examples
    --------
    >>> homes = pd.DataFrame({"price": [3.1, 4.2], "area": [80, 120], "age": [30, 5]})
    >>> data = Data(homes, y="price", X=["area", "age"], sigma_max=10)
    """

    def __init__(
        self,
        /,
        *sources: Any,
        labels: str | None = None,
        allow_nan: str | Iterable[str] = (),
        **variables: Any,
    ) -> None:
        self.tables: list[pd.DataFrame] = []
        self.values: dict[str, Any] = {}
        self.columns: dict[str, str | list[str]] = {}
        if labels is not None and not isinstance(labels, str):
            raise DataError(f"labels is {labels!r}, but must be the name of one column.")
        self.labels = labels
        self.allow_nan = {allow_nan} if isinstance(allow_nan, str) else set(allow_nan)
        self.matches_by_name = True
        self.made_from: dict[str, str] = {}  # the columns behind values that were reshaped
        self.named: set[str] = set()  # unlike a mapping's keys, these must be declared
        for source in sources:
            self._add(source)
        self.assign(variables)

    def assign(self, variables: Mapping[str, Any]) -> None:
        """As the keywords do, for names that cannot be keywords, such as `labels`."""
        self.named |= variables.keys()
        for name, value in variables.items():
            if isinstance(value, str) or (self.tables and _is_list_of_names(value)):
                self.columns[name] = value if isinstance(value, str) else list(value)
            else:
                self._set({name: value})

    def _set(self, values: Mapping[Any, Any]) -> None:
        for name, value in values.items():
            self.values[str(name)] = _as_pandas(value)
            self.columns.pop(str(name), None)

    def _add(self, source: Any) -> None:
        is_path = isinstance(source, str | os.PathLike)
        source = read_data(source) if is_path else _as_pandas(source)
        if isinstance(source, pd.Series):
            source = source.to_frame()
        if isinstance(source, Data):
            self.tables += source.tables
            self._set(source.values)
            self.columns |= source.columns
            self.labels = self.labels or source.labels
            self.allow_nan |= source.allow_nan
            self.named |= source.named
        elif isinstance(source, pd.DataFrame):
            self.tables.append(_with_index_columns(source))
        elif isinstance(source, Mapping):
            self._set(source)
        elif source is not None:
            raise DataError(
                f"The data are a {type(source).__name__}. Pass a dict, a DataFrame, the path of "
                "a file, or several of these in bayeskit.Data(...)."
            )


def find_column(table: pd.DataFrame, name: str) -> Any:
    """The table's own key for a column, minding letter case only where it must; else None."""
    matches = [key for key in table.columns if str(key) == name]
    matches = matches or [key for key in table.columns if fold(key) == fold(name)]
    if len(matches) > 1:
        raise DataError(f"the columns {listing(map(repr, matches))} all match {name!r}. Keep one.")
    return matches[0] if matches else None


def fold(header: object) -> str:
    return re.sub(r"[\s.-]+", "_", str(header).strip().casefold())


def _with_index_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Named levels of the index serve as columns too, as after a groupby."""
    taken, index = set(map(fold, table.columns)), table.index
    names = [name for name in index.names if isinstance(name, str) and fold(name) not in taken]
    return table.assign(**{n: index.get_level_values(n) for n in names}) if names else table


def _is_list_of_names(value: Any) -> bool:
    return isinstance(value, list | tuple | pd.Index) and {type(item) for item in value} == {str}


def _as_pandas(value: Any) -> Any:
    """Polars, Arrow and xarray objects, whose missing values and labels pandas keeps."""
    has_form = hasattr(type(value), "to_pandas") and 0 < getattr(value, "ndim", 1) <= 2
    return value.to_pandas() if has_form and not isinstance(value, Mapping) else value
