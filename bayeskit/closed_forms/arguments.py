"""Check the columns and options that closed forms take."""

from collections.abc import Collection
from math import isfinite
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.errors import DataError, OptionError, listing, suggestion

Floats: TypeAlias = NDArray[np.float64]
Column: TypeAlias = "pd.Series[Any]"

_NUMERIC = {"integer", "floating", "mixed-integer-float", "boolean", "decimal"}
_MOST_TRIALS = 2**53 - 1  # beyond this a float skips whole numbers, so n - k could be lost


def refuse(name: str, values: Column, bad: Any, problem: str) -> None:
    """Raise at the first of `values` marked `bad`, by its position from 1 and its label."""
    positions = np.flatnonzero(bad)
    if not positions.size:
        return
    first = int(positions[0])
    places = (
        [f"column {values.name!r}"] if isinstance(values.name, str) and values.name != name else []
    )
    places += (
        [] if values.index.equals(_from_one(len(values))) else [f"index {values.index[first]}"]
    )
    label = f" ({', '.join(places)})" if places else ""
    found = "missing" if values.isna().iloc[first] else values.iloc[first]
    shown = f"{found:.15g}" if isinstance(found, float) else found
    others = f" Also at: {listing(positions[1:] + 1)}." if positions.size > 1 else ""
    raise DataError(f"{name}[{first + 1}]{label} is {shown}{problem}{others}")


def _from_one(length: int) -> pd.RangeIndex:
    return pd.RangeIndex(1, length + 1)


def column(name: str, values: Any) -> Column:
    """Return `values` as a Series with no gaps, indexed from 1 unless it had an index."""
    if isinstance(values, pd.Series):
        series = values
    elif isinstance(values, pd.DataFrame | dict | set) or getattr(values, "ndim", 1) > 1:
        raise DataError(f"{name} must be one column. Pass a list, a 1-D array or a Series.")
    else:
        series = pd.Series(values)
        series.index = _from_one(len(series))
    if series.empty:
        raise DataError(f"{name} is empty. Pass at least one value.")
    refuse(name, series, series.isna(), ". Drop that row or fill it in.")
    return series


def numbers(name: str, values: Any) -> Column:
    """Return `values` as a Series of finite floats."""
    series = column(name, values)
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    if pd.api.types.infer_dtype(series) not in _NUMERIC:
        others = [not isinstance(value, Real) for value in series]
        refuse(name, series, others, ", which is not a number. Convert the column to numbers.")
    series = series.astype(float)
    refuse(name, series, np.isinf(series), ". Pass finite numbers.")
    return series


def counts(name: str, values: Any) -> Column:
    """Return `values` as a Series of whole, non-negative floats."""
    series = numbers(name, values)
    refuse(name, series, (series < 0) | (series % 1 != 0), ". Pass whole counts, 0 or more.")
    return series


def side_by_side(given: dict[str, Any], checked: dict[str, Column]) -> pd.DataFrame:
    """Join the `checked` columns: by index if `given` as Series, otherwise by position."""
    if len({len(values) for values in checked.values()}) > 1:
        lengths = listing(f"{name} has {len(values):,}" for name, values in checked.items())
        raise DataError(f"The lengths differ: {lengths}. Pass columns of one length.")
    indexed = [name for name in checked if isinstance(given[name], pd.Series)]
    lead = (indexed or list(checked))[0]
    index = checked[lead].index
    shuffled = [name for name in indexed if not checked[name].index.equals(index)]
    if shuffled and len(indexed) < len(checked):
        raise DataError(
            f"{lead} and {shuffled[0]} have different indexes, so a column without one could "
            "follow either. Pass all of them as Series, or none."
        )
    for name in shuffled:
        if not (index.is_unique and index.isin(checked[name].index).all()):
            raise DataError(
                f"The indexes of {lead} and {name} do not hold the same labels once each. "
                "Give them one index, or pass .to_numpy() to pair them by position."
            )
    return pd.DataFrame(
        {
            name: values.reindex(index) if name in shuffled else values.set_axis(index)
            for name, values in checked.items()
        }
    )


def trials(k: Any, n: Any, labels: Any = None) -> pd.DataFrame:
    """Return successes `k` and trials `n` as a table, indexed by `labels` if there are any."""
    checked = {"k": counts("k", k), "n": counts("n", n)}
    if np.ndim(n) == 0:
        checked["n"] = checked["n"].repeat(len(checked["k"])).set_axis(_from_one(len(checked["k"])))
    if labels is not None:
        checked["labels"] = column("labels", labels)
    table = side_by_side({"k": k, "n": n, "labels": labels}, checked)
    if labels is not None:
        table = table.set_index("labels")
        table.index.name = checked["labels"].name
    if table["n"].sum() > _MOST_TRIALS:
        raise DataError(
            f"n adds up to {table['n'].sum():.3g}, and only {_MOST_TRIALS:.1g} trials can be "
            "counted exactly. At this size, take k / n as the rate."
        )
    advice = ", more than its n. Pass the successes as k and all the trials as n."
    refuse("k", pd.Series(table["k"], name=checked["k"].name), table["k"] > table["n"], advice)
    return table


def finite(name: str, value: object) -> float:
    """Return an option that must be a finite number."""
    if not (isinstance(value, Real) and isfinite(value)):
        raise OptionError(f"{name} is {value!r}. Pass one finite number.")
    return float(value)


def positive(name: str, value: object) -> float:
    """Return an option that must be a finite number above 0."""
    number = finite(name, value)
    if number <= 0:
        raise OptionError(f"{name} is {value}. Pass a number above 0.")
    return number


def one_of(name: str, value: str, known: Collection[str]) -> None:
    """Refuse an option that is not among the `known` words."""
    if value not in known:
        choices = listing(map(repr, known))
        raise OptionError(f"{name} is {value!r}. Choose from {choices}.{suggestion(value, known)}")
