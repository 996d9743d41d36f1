"""The `rats` model's matrix from a wide table (day8, day15, ...) or a long one with gaps."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.cells import as_typed
from bayeskit.data.check import StanData
from bayeskit.data.inputs import Data, find_column
from bayeskit.data.values import Subject, to_array
from bayeskit.errors import DataError, listing
from bayeskit.program.declarations import Declaration

_ANIMAL_COLUMNS = ("rat", "animal", "id")
_DAY_COLUMNS = ("x", "day", "age", "time")
_WEIGHT_COLUMNS = ("y", "weight")
_DAY_HEADER = re.compile(r"\D*?(\d+(?:\.\d+)?)")


def from_table(data: Data) -> Data:
    if len(data.tables) != 1 or "y" in data.values:
        return data
    [table] = data.tables
    animal = _column(table, data.labels, _ANIMAL_COLUMNS)
    chosen = data.columns.get("y")
    weight = None if isinstance(chosen, list) else _column(table, chosen, _WEIGHT_COLUMNS)
    if weight is None:
        days = chosen or [str(c) for c in table.columns if _DAY_HEADER.fullmatch(str(c))]
        numbers = [float(found[1]) for day in days if (found := _DAY_HEADER.fullmatch(day))]
        stems = {re.sub(r"[\W\d_]", "", day).casefold() for day in days}
        if "x" in data.values and days:
            return Data(data, labels=animal, y=days)
        if len(numbers) == len(days) > 1 and len(stems) == 1:
            return Data(data, labels=animal, y=days, x=numbers)
    elif None not in (day := _column(table, data.columns.get("x"), _DAY_COLUMNS), animal):
        pivoted = Data(data, _pivot(table, animal, day, weight))
        pivoted.tables, pivoted.columns, pivoted.labels = [], {}, None
        return pivoted
    raise DataError(
        "rats takes a wide table, with columns such as day8 and day15, or a long one with the "
        f"columns rat, day and weight. This one has {listing(table.columns, 20)}. To name other "
        "columns, pass bayeskit.Data(table, labels=<animal>, x=<day>, y=<weight>)."
    )


def _column(table: pd.DataFrame, chosen: Any, usual: tuple[str, ...]) -> Any:
    found = (find_column(table, name) for name in ([chosen] if chosen else usual))
    return next((key for key in found if key is not None), None)


def _pivot(table: pd.DataFrame, animal: str, day: str, weight: str) -> dict[str, Any]:
    days, weights = (
        to_array(table[column], Subject(Declaration(name, "vector", "real", (("",),)), column))
        for name, column in (("x", day), ("y", weight))
    )
    rows, animals = pd.factorize(as_typed(table, animal))
    if (rows < 0).any():
        raise DataError(f"The column {animal!r} is empty in row {rows.argmin() + 1}. Fill it in.")
    x, columns = np.unique(days, return_inverse=True)
    if (again := pd.Index(rows * len(x) + columns).duplicated()).any():
        row = int(again.argmax())
        raise DataError(
            f"Row {row + 1} weighs {animal} {animals[rows[row]]} on {day} {days[row]:g} a second "
            "time. Keep one weight for each animal and day."
        )
    y, observed = np.zeros((2, len(animals), len(x)))
    y[rows, columns], observed[rows, columns] = weights, 1
    return {"x": x, "y": pd.DataFrame(y, pd.Index(animals, name=animal)), "observed": observed}


def for_every_animal(new: Data, fitted: StanData) -> Data:
    """New data that give days but no animal ask for those days of every animal."""
    table = new.tables[0] if new.tables else pd.DataFrame()
    day = _column(table, new.columns.get("x_new"), _DAY_COLUMNS)
    days = new.values.get("x_new", None if day is None else table[day])
    animal = _column(table, new.columns.get("rat_new"), _ANIMAL_COLUMNS)
    if days is None:
        return new
    if "rat_new" in new.values or animal is not None:
        named = {"x_new": day, "rat_new": animal}
        return Data(new, **{name: column for name, column in named.items() if column is not None})
    animals = fitted.labels.get("N") or range(1, fitted.values["N"] + 1)
    return Data(
        {"x_new": np.tile(days, len(animals)), "rat_new": np.repeat(animals, np.size(days))}
    )
