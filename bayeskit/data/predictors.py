"""A matrix from a list of columns: text becomes indicators, and `a:b` is a product."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import pandas as pd

from bayeskit.data.inputs import find_column
from bayeskit.data.keys import code_column, refuse_lookalikes
from bayeskit.data.order import sort_labels
from bayeskit.data.values import Subject, to_array
from bayeskit.errors import DataError, listing, suggestion
from bayeskit.language.declarations import Declaration
from bayeskit.language.program import NEW
from bayeskit.readers.cells import as_typed

_NUMBER = r"\s*[-+$€£]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?[%€]?\s*"
_MOST_LEVELS = 1000  # more are names or groups, and their indicators would fill the memory


def factors_of(term: str, has_column: Callable[[str], bool]) -> list[str]:
    """The columns whose product a term is. A header may have a colon of its own."""
    return [term] if has_column(term) else [name.strip() for name in term.split(":")]


def levels_key(name: str, column: str) -> str:
    """Where the levels of a text predictor are kept among the labels. `X_new` shares those of X."""
    return f"{name.removesuffix(NEW)}:{column}"


def design_matrix(
    variable: Declaration,
    terms: list[str],
    frame: pd.DataFrame,
    levels: dict[str, list[str]],
    *,
    may_code: bool,
) -> pd.DataFrame:
    """The columns of `terms`, named. New levels are added to `levels`, if it `may_code` text."""
    columns: dict[str, Any] = {}
    for term in terms:
        factors = factors_of(term, lambda name: find_column(frame, name) is not None)
        parts = [_coded(variable, name, frame, levels, may_code) for name in factors]
        for chosen in product(*(part.items() for part in parts)):
            name = ":".join(name for name, _ in chosen)
            if name in columns:
                raise DataError(f"{name!r} is listed twice. Keep one.")
            columns[name] = chosen[0][1] if len(chosen) == 1 else _product(variable, chosen)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(frame)), copy=False)


def _product(variable: Declaration, factors: Sequence[tuple[str, Any]]) -> Any:
    result: Any = 1
    for name, cells in factors:
        result = result * to_array(cells, Subject(variable, name, by_row=True), allow_nan=True)
    return result


def _coded(
    variable: Declaration,
    name: str,
    frame: pd.DataFrame,
    levels: dict[str, list[str]],
    may_code: bool,
) -> dict[str, Any]:
    """A column of numbers as it is, or an indicator for each level of text but the first."""
    header, key = find_column(frame, name), levels_key(variable.name, name)
    column = frame[header]
    if key not in levels and (not may_code or variable.base != "real" or not _is_factor(column)):
        return {name: column.array}
    codes, found = code_column(as_typed(frame, header), name)
    if key not in levels:
        if found.categories is None:
            refuse_lookalikes(found.text, found.source)
        own = sort_labels(found) if found.categories is None else found.categories
        _check_levels(name, own, found.text)
        levels[key] = own.tolist()
    places = pd.Index(levels[key]).get_indexer(found.text)
    if len(unseen := found.text[places < 0]):
        raise DataError(
            f"the column {name!r} has {listing(map(repr, unseen))}, not among the fitted levels: "
            f"{listing(levels[key])}.{suggestion(unseen[0], levels[key])}"
        )
    codes = places[codes]
    return {f"{name}={level}": codes == n for n, level in enumerate(levels[key]) if n > 0}


def _is_factor(column: "pd.Series[Any]") -> bool:
    """Text with a number among it is not: more likely, it is numbers with a typing error."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.infer_dtype(column, skipna=True) != "string":
        return False
    return not pd.Series(column.dropna().unique()).str.fullmatch(_NUMBER).any()


def _check_levels(name: str, levels: "pd.Index[str]", used: "pd.Index[str]") -> None:
    if len(unused := levels.difference(used)):
        raise DataError(
            f"no row of {name!r} has {listing(map(repr, unused))}, so its effect cannot be "
            f"estimated. Pass table[{name!r}].cat.remove_unused_categories()."
        )
    if len(levels) < 2:
        raise DataError(f"the column {name!r} has only {listing(map(repr, levels))}. Leave it out.")
    if len(levels) > _MOST_LEVELS:
        raise DataError(
            f"the column {name!r} has {len(levels):,} different labels, and at most "
            f"{_MOST_LEVELS:,} become indicators. Leave it out, or use it as an index."
        )
