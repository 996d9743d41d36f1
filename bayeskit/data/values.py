"""One value to the array that its declaration asks for, with nothing lost on the way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Number
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.errors import DataError, listing
from bayeskit.language.declarations import Declaration
from bayeskit.language.expressions import evaluate

_INT_RANGE = np.iinfo(np.int32)
_SHOWN = 5


@dataclass(frozen=True)
class Subject:
    """A variable under check, and how to name its elements.

    That is by the `columns` that it came from, or by `labels` once it has been rearranged.
    `by_row` says that it is still a table's rows, whose numbers are not the variable's indexes.
    """

    variable: Declaration
    columns: str | list[str] | None = None
    labels: Sequence["pd.Index[str] | None"] = ()
    by_row: bool = False

    def refuse(self, wrong: NDArray[np.bool_], found: Any, why: str) -> NoReturn:
        """Name the first few wrong elements, with `found` as their values or one word for all."""
        positions = np.argwhere(wrong)
        cells = [
            f"{self._cell(at)} is {found if isinstance(found, str) else _show(found[tuple(at)])}"
            for at in positions[:_SHOWN]
        ]
        more = f" and {len(positions) - _SHOWN:,} more" if len(positions) > _SHOWN else ""
        raise DataError(
            f"{listing(cells)}{more}, but it is declared {self.variable}. {why}".strip()
        )

    def _cell(self, at: NDArray[np.intp]) -> str:
        name = self.variable.name
        if not len(at):
            return name
        labels = self.labels or [None] * len(at)
        places = (n + 1 if own is None else own[n] for n, own in zip(at, labels, strict=False))
        cell = name if self.by_row else f"{name}[{','.join(map(str, places))}]"
        if not self.columns:
            return cell
        names = [self.columns] if isinstance(self.columns, str) else self.columns
        return f"{cell} (column {names[at[1] if len(at) > 1 else 0]!r}, row {at[0] + 1})"


def _show(value: Any) -> str:
    if isinstance(value, str):
        return f"the text {str(value)[:40]!r}"
    if isinstance(value, float | np.floating):
        return repr(float(value)).removesuffix(".0")
    return str(value) if isinstance(value, Number) else f"a {type(value).__name__}"


def to_array(value: Any, subject: Subject, *, allow_nan: bool = False) -> NDArray[Any]:
    """Return a fresh array of Stan's type, or raise a DataError that names the wrong element."""
    variable = subject.variable
    array = _numbers(_raw(value, variable), subject)
    if array.dtype.kind in "fc" and (missing := np.isnan(array)).any():
        deliberate = f", or if NaN is meant pass bayeskit.Data(data, allow_nan={variable.name!r})"
        if variable.base == "int" or not allow_nan:
            advice = "" if variable.base == "int" else deliberate
            subject.refuse(missing, "missing", f"Fill in or remove what is missing{advice}.")
    if variable.base == "complex":
        is_pairs = array.dtype.kind != "c" and array.shape[len(variable.sizes) :] == (2,)
        return array.astype(float, order="C").view(complex)[..., 0] if is_pairs else array + 0j
    if array.dtype.kind == "c":
        if array.imag.any():
            subject.refuse(array.imag != 0, array, "Pass real numbers.")
        array = array.real
    if variable.base == "real":
        return array.astype(np.float64, order="C")
    array = array.astype(np.float64) if array.dtype.kind == "f" else array
    if array.dtype.kind == "f" and (fraction := np.floor(array) != array).any():
        subject.refuse(fraction, array, "Pass whole numbers.")
    lowest, highest = np.int64(_INT_RANGE.min), np.int64(_INT_RANGE.max)
    if array.size and (array.min() < lowest or array.max() > highest):
        beyond = (array < lowest) | (array > highest)
        subject.refuse(beyond, array, f"Stan's integers end at ±{_INT_RANGE.max:,}.")
    return array.astype(np.int64, order="C")


def _raw(value: Any, variable: Declaration) -> NDArray[Any]:
    if isinstance(value, list | tuple) and value and np.ma.isMaskedArray(value[0]):
        value = np.ma.array(value)
    if np.ma.is_masked(value):
        return np.where(np.ma.getmaskarray(value), np.nan, np.ma.getdata(value).astype(object))
    try:
        array = np.asarray(value)
    except ValueError:
        raise DataError(
            f"The rows of {variable.name} differ in length, but it is declared {variable}."
        ) from None
    # NumPy makes text of every element if one is text.
    return np.asarray(value, dtype=object) if array.dtype.kind in "US" else array


def _numbers(array: NDArray[Any], subject: Subject) -> NDArray[Any]:
    if array.dtype.kind in "biufc":
        return array
    if array.dtype.kind in "Mm":
        advice = "Convert it to a number in the unit that you mean, such as days."
        subject.refuse(np.ones(array.shape, bool), "a date or duration", advice)
    missing = np.asarray(pd.isna(array))
    numeric = np.vectorize(lambda cell: isinstance(cell, Number | Decimal | np.bool_), [bool])
    if (wrong := ~(numeric(array) | missing)).any():
        variable = subject.variable
        advice = "Pass numbers."
        if variable.base == "int" and variable.sizes and not variable.indexes:
            advice = "Pass numbers or, if these are labels, declare bounds like <lower=1, upper=J>."
        elif variable.base == "real" and len(variable.sizes) > 1:
            advice = (
                "Pass numbers or, for a predictor's indicators, make the column a Categorical and "
                f"list it in bayeskit.Data(table, {variable.name}=[...])."
            )
        # In a column of text that is mostly numbers, the other cells are the cause.
        cause = wrong & pd.isna(pd.to_numeric(array.astype(str).ravel(), errors="coerce")).reshape(
            array.shape
        )
        subject.refuse(cause if cause.any() else wrong, array, advice)
    try:
        numbers = np.where(missing, np.nan, array).astype(complex)
    except OverflowError:
        raise DataError(f"{subject.variable.name} holds a number too large for Stan.") from None
    return numbers if numbers.imag.any() else numbers.real


def check_shape(
    array: NDArray[Any], variable: Declaration, values: Mapping[str, Any], inferred: dict[str, str]
) -> NDArray[Any]:
    """Return the array, reshaped only if it is empty. `inferred` says where sizes came from."""
    declared = variable.shape(values)
    if array.size == 0 and 0 in declared:
        return array.reshape([max(size or 0, 0) for size in declared])
    if array.size == 0 and None in declared:
        return array
    sizes = zip(declared, array.shape, strict=False)
    if array.ndim == len(declared) and all(want in (None, got) for want, got in sizes):
        return array
    names = dict.fromkeys(
        token for size in variable.sizes for token in sorted(size.names) if token in values
    )
    facts = [
        f"{name} = {values[name]}" + (f" (from {inferred[name]})" if name in inferred else "")
        for name in names
        if np.ndim(values[name]) == 0
    ]
    found = f"has shape ({', '.join(map(str, array.shape))})" if array.ndim else "is one number"
    shape = ", ".join("?" if size is None else str(size) for size in declared)
    message = f"{variable.name} {found}, but it is declared {variable}, "
    message += f"of shape ({shape})" if declared else "which is one number"
    message += f" with {' and '.join(facts)}." if facts else "."
    if array.ndim == len(declared) == 2 and array.shape[0] == declared[1]:
        message += " Is it transposed?"
    raise DataError(message)


def check_bounds(array: NDArray[Any], subject: Subject, values: Mapping[str, Any]) -> None:
    variable = subject.variable
    for side, expression, holds in (
        ("lower", variable.lower, np.greater_equal),
        ("upper", variable.upper, np.less_equal),
    ):
        bound = evaluate(expression, values)
        if bound is None or np.shape(bound) not in ((), array.shape):
            continue
        if (wrong := ~holds(array, bound)).any():
            first = np.broadcast_to(bound, array.shape)[wrong][0]
            why = f"The {side} bound{' there' if np.ndim(bound) else ''} is {_show(first)}."
            if variable.base == "int" and array.ndim and array.min() == 0 and first == 1:
                why += " Stan counts from 1: if these are codes that start at 0, add 1."
            subject.refuse(wrong, array, why)
