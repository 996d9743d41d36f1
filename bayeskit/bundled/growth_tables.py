"""The `rats` model's matrix from a wide table (day8, day15, ...) or a long one with gaps."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.data.check import StanData
from bayeskit.data.inputs import Data, find_column, fold
from bayeskit.data.keys import Coded, Keys, Origin, as_text, code_column, refuse_lookalikes
from bayeskit.data.long_tables import Grid
from bayeskit.data.totals import refuse_totals
from bayeskit.data.values import Subject, to_array
from bayeskit.errors import DataError, listing
from bayeskit.language.declarations import Declaration
from bayeskit.readers.cells import as_typed

_ANIMAL_COLUMNS = ("rat", "animal", "id")
_DAY_COLUMNS = ("x", "day", "age", "time")
_WEIGHT_COLUMNS = ("y", "weight")
_DAY_HEADER = re.compile(r"(\D*?)(-?\d+(?:\.\d+)?)(.*)", re.DOTALL)
_OTHER_UNIT = re.compile(r"hour|hr|minute|week|wk|month|year|yr")


def from_table(data: Data) -> Data:
    if len(data.tables) != 1 or "y" in data.values:
        return data
    [table] = data.tables
    stated = {size: columns[0] for size, columns in data.key_columns.items()}
    animal = _column(table, stated.get("N", data.labels), _ANIMAL_COLUMNS)
    chosen = data.columns.get("y")
    weight = None if isinstance(chosen, list) else _column(table, chosen, _WEIGHT_COLUMNS)
    day = _column(table, data.columns.get("x", stated.get("T")), _DAY_COLUMNS)
    if weight is None and not isinstance(chosen, str):
        return _from_wide(data, animal, chosen)
    if None in (animal, day, weight):
        raise _unknown_form(table)
    if not data.allow_totals:
        refuse_totals(table, [weight])
    pivoted = Data(data, _pivot(table, animal, day, weight))
    pivoted.labels, pivoted.key_columns, pivoted.matches_by_name = None, {}, False
    pivoted.made_from = {"x": str(day), "y": str(weight), "N": str(animal)}
    return pivoted


def _unknown_form(table: pd.DataFrame) -> DataError:
    return DataError(
        "rats takes a wide table, with columns such as day8 and day15 that differ only in their "
        "number, or a long one with the columns rat, day and weight. This one has "
        f"{listing(table.columns, 20)}. For a wide table pass bayeskit.Data(table, y=[<columns>], "
        "x=[<their days>]), and for a long one bayeskit.Data(table, labels=<animal>, x=<day>, "
        "y=<weight>)."
    )


def _column(table: pd.DataFrame, chosen: Any, usual: tuple[str, ...]) -> Any:
    found = (find_column(table, name) for name in ([chosen] if isinstance(chosen, str) else usual))
    return next((key for key in found if key is not None), None)


def _from_wide(data: Data, animal: Any, chosen: list[str] | None) -> Data:
    """Every header with a number is a day, unless the user has `chosen` the columns."""
    [table] = data.tables
    numbered = [str(c) for c in table.columns if c != animal and _DAY_HEADER.fullmatch(str(c))]
    headers = chosen or numbered
    word, days = _days_in(headers)
    wide = Data(data, labels=None if animal is None else str(animal), y=headers)
    if "x" not in data.values:
        if days is None or len(days) < 2:
            raise _unknown_form(table)
        wide.assign({"x": days})
    elif days is None and not chosen:
        raise _unknown_form(table)
    elif days is not None and isinstance(
        data.values["x"], list | tuple | range | np.ndarray | pd.Series
    ):
        _refuse_other_order(np.asarray(data.values["x"]), days, headers)
    if _OTHER_UNIT.search(word) and "x" not in data.values:
        wide.made_from = {"x": word}
    return wide


def _days_in(headers: list[str]) -> tuple[str, NDArray[np.float64] | None]:
    """The word that headers such as day8 and Day 15 share, and their numbers."""
    parts = [found for header in headers if (found := _DAY_HEADER.fullmatch(header))]
    words = {re.sub(r"[\W_]", "", found[1] + found[3]).casefold() for found in parts}
    if len(words) != 1 or len(parts) < len(headers):
        return "", None
    days = np.array([float(found[2]) for found in parts])
    # A minus sign on every number, after a word, is a hyphen: day-8, day-15.
    if all(found[1] and found[2].startswith("-") for found in parts):
        days = -days
    if len(np.unique(days)) < len(days):
        return "", None
    return words.pop(), days


def _refuse_other_order(x: NDArray[Any], days: NDArray[np.float64], headers: list[str]) -> None:
    """`x` may be in other units than the headers, but must rise and fall with them."""
    if x.shape == days.shape and x.dtype.kind in "iuf" and np.any(np.diff(x[days.argsort()]) < 0):
        raise DataError(
            f"x is {listing(x)}, which is not in the order of the columns {listing(headers)}. "
            "Leave x out to take the days from the headers, or list the columns in the order of "
            f"x, as in y={[headers[n] for n in days.argsort()[x.argsort().argsort()]]}."
        )


def _pivot(table: pd.DataFrame, animal: Any, day: Any, weight: Any) -> dict[str, Any]:
    def numbers(name: str, column: Any) -> NDArray[Any]:
        variable = Declaration(name, "real", "real")
        return to_array(table[column], Subject(variable, str(column), by_row=True))

    days, weights, flag = numbers("x", day), numbers("y", weight), find_column(table, "observed")
    animals = code_column(as_typed(table, animal), str(animal))
    if animals.keys.categories is None:
        refuse_lookalikes(animals.keys.text, animals.keys.source)
    if len(animals.keys.text) == len(table) > 1:
        raise DataError(
            f"By the column {animal!r}, no animal is weighed twice. Name the animals' column with "
            "bayeskit.Data(table, labels=<animal>)."
        )
    x, codes = np.unique(days, return_inverse=True)
    day_keys = Keys(pd.Index(x), as_text(pd.Index(x)), "x", Origin.FOUND, str(day))
    grid = Grid.of([animals, Coded(codes, day_keys)])
    grid.refuse_repeats()
    y, observed = np.zeros((2, *grid.shape))
    y.flat[grid.cells] = weights
    observed.flat[grid.cells] = 1 if flag is None else numbers("observed", flag)
    rows = animals.keys.text.rename(str(animal))
    return {"x": x, "y": pd.DataFrame(y, rows), "observed": observed}


def for_every_animal(new: Data, fitted: StanData) -> Data:
    """New data that give days but no animal ask for those days of every animal."""
    table = new.tables[0] if new.tables else pd.DataFrame()
    day = _column(table, new.columns.get("x_new"), _DAY_COLUMNS)
    days = new.values.get("x_new", None if day is None else table[day])
    animal = _column(table, new.columns.get("rat_new"), _ANIMAL_COLUMNS)
    if days is None:
        return new
    unit = fitted.column_of("x")
    if "x_new" not in {*new.columns, *new.values} and fold(unit) not in ("x", fold(day)):
        raise DataError(
            f"The fit took x from {unit!r}, and the new data have {day!r}, which may be in other "
            f"units. Give them a column {unit!r}, or pass bayeskit.Data(new, x={day!r})."
        )
    if "rat_new" in new.values or animal is not None:
        named = {"x_new": day, "rat_new": animal}
        return Data(new, **{name: column for name, column in named.items() if column is not None})
    animals = fitted.labels.get("N") or range(1, fitted.values["N"] + 1)
    day, animal = str(day or "x"), str(fitted.columns.get("N", "rat"))
    cases = {day: np.tile(days, len(animals)), animal: np.repeat(animals, np.size(days))}
    return Data(pd.DataFrame(cases), x_new=day, rat_new=animal, allow_totals=True)
