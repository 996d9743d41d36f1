"""`Data`: the user's mappings, tables and files, and what they say of the mapping."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from bayeskit.errors import DataError, listing
from bayeskit.readers.formats import read_data
from bayeskit.readers.r_objects import Workspace
from bayeskit.readers.workbooks import SeveralSheetsError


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
    keys
        For a size of the program, the column that says where a row belongs along it. With these a
        long table fills an array, and tables are joined. A list of columns serves where two
        tables have different headers, or for the rows and columns of a square matrix.
    allow_nan
        Variables in which NaN is meant, and does not stand for a missing value.
    allow_totals
        Keep rows that look like totals of the others.
    **variables
        For a variable of the data block: the name of a column, a list of such names to make a
        matrix, or else its value. In such a list a column of text stands for its indicators, and
        `"a:b"` for a product.

    Examples
    --------
    >>> import pandas as pd
    >>> homes = pd.DataFrame({"price": [3.1, 4.2], "area": [80, 120], "age": [30, 5]})
    >>> data = bk.Data(homes, y="price", X=["area", "age"], sigma_max=10)
    >>> times = pd.DataFrame({"person": ["a", "b"], "trial": [1, 1], "rt": [0.4, 0.5]})
    >>> data = bk.Data(times, keys={"P": "person", "T": "trial"})
    """

    def __init__(
        self,
        /,
        *sources: Any,
        labels: str | None = None,
        keys: Mapping[str, str | Sequence[str]] | None = None,
        allow_nan: str | Iterable[str] = (),
        allow_totals: bool = False,
        **variables: Any,
    ) -> None:
        self.tables: list[pd.DataFrame] = []
        self.values: dict[str, Any] = {}
        self.columns: dict[str, str | list[str]] = {}
        if labels is not None and not isinstance(labels, str):
            raise DataError(f"labels is {labels!r}, but must be the name of one column.")
        self.labels = labels
        self.key_columns = _key_columns({} if keys is None else keys)
        self.allow_totals = allow_totals
        self.allow_nan = {allow_nan} if isinstance(allow_nan, str) else set(allow_nan)
        self.matches_by_name = True
        self.made_from: dict[str, str] = {}  # the columns behind values that were reshaped
        self.named: set[str] = set()  # unlike a mapping's keys, these must be declared
        # Files with several tables, among which only a model can choose.
        self.undecided: list[str | os.PathLike[str] | Workspace] = []
        for source in sources:
            self._add(source)
        self.assign(variables)

    def assign(self, variables: Mapping[str, Any]) -> None:
        """As the keywords do, for names that cannot be keywords, such as `labels`.

        Parameters
        ----------
        variables
            For each variable, its column, its list of columns, or its value.

        Examples
        --------
        >>> data = bk.Data({"y": [1, 2]})
        >>> data.assign({"labels": [3, 4]})
        """
        self.named |= variables.keys()
        for name, value in variables.items():
            has_tables = self.tables or self.undecided
            if isinstance(value, str) or (has_tables and _is_list_of_names(value)):
                self.columns[name] = value if isinstance(value, str) else list(value)
            else:
                self._set({name: value})

    def _set(self, values: Mapping[Any, Any]) -> None:
        for name, value in values.items():
            self.values[str(name)] = _as_pandas(value)
            self.columns.pop(str(name), None)

    def _add(self, source: Any) -> None:
        is_path = isinstance(source, str | os.PathLike)
        try:
            source = read_data(source) if is_path else _as_pandas(source)
        except SeveralSheetsError:
            self.undecided.append(source)
            return
        if isinstance(source, Workspace):
            self.undecided.append(source)
        if isinstance(source, pd.Series):
            source = source.to_frame()
        if isinstance(source, Data):
            self.tables += source.tables
            self.undecided += source.undecided
            self._set(source.values)
            self.columns |= source.columns
            self.labels = self.labels or source.labels
            self.key_columns = source.key_columns | self.key_columns
            self.allow_nan |= source.allow_nan
            self.allow_totals |= source.allow_totals
            self.named |= source.named
        elif isinstance(source, pd.DataFrame):
            self.tables.append(_with_index_columns(_with_categoricals(source)))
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


def _key_columns(keys: Any) -> dict[str, list[str]]:
    if isinstance(keys, Mapping):
        lists = {str(size): [own] if isinstance(own, str) else own for size, own in keys.items()}
        if all(map(_is_list_of_names, lists.values())):
            return {size: list(own) for size, own in lists.items()}
    raise DataError(
        f"keys is {keys!r:.60}, but must give a column for each size, as in keys={{'P': 'person'}}."
    )


def _with_categoricals(table: pd.DataFrame) -> pd.DataFrame:
    if any(map(_is_arrow_dictionary, table.dtypes)):
        table = table.copy(deep=False)
        for position in range(table.shape[1]):
            table.isetitem(position, _as_pandas(table.iloc[:, position]).array)
    return table


def _is_arrow_dictionary(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype)


def _with_index_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Named levels of the index serve as columns too, as after a groupby."""
    taken, index = set(map(fold, table.columns)), table.index
    names = [name for name in index.names if isinstance(name, str) and fold(name) not in taken]
    return table.assign(**{n: index.get_level_values(n) for n in names}) if names else table


def _is_list_of_names(value: Any) -> bool:
    return isinstance(value, list | tuple | pd.Index) and {type(item) for item in value} == {str}


def _as_pandas(value: Any) -> Any:
    """Polars, Arrow and xarray objects, whose missing values and labels pandas keeps."""
    if isinstance(value, pd.Series) and _is_arrow_dictionary(value.dtype):
        return pd.Series(pa.array(value).to_pandas().array, value.index, name=value.name)
    has_form = hasattr(type(value), "to_pandas") and 0 < getattr(value, "ndim", 1) <= 2
    if not has_form or isinstance(value, Mapping):
        return value
    try:
        return value.to_pandas()
    except pa.ArrowException:  # Arrow lacks some of Polars' types, such as Int128
        if hasattr(value, "get_columns"):
            return pd.DataFrame({column.name: _as_pandas(column) for column in value.get_columns()})
        return pd.Series(value.to_list(), name=value.name)
