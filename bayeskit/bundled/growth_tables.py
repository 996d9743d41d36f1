"""The `rats` model's matrix from a wide table (day8, day15, ...) or a long one with gaps."""

import re
from typing import Any

import numpy as np
import pandas as pd

from bayeskit.data.check import StanData
from bayeskit.data.inputs import Data, find_column
from bayeskit.data.values import Subject, to_array
from bayeskit.errors import DataError, listing
from bayeskit.language.declarations import Declaration
from bayeskit.language.expressions import named
from bayeskit.readers.cells import as_typed

_ANIMAL_COLUMNS = ("rat", "animal", "id")
_DAY_COLUMNS = ("x", "day", "age", "time")
_WEIGHT_COLUMNS = ("y", "weight")
_DAY_HEADER = re.compile(r"\D*?(-?\d+(?:\.\d+)?)")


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
            if all("-" in day[1:] for day in days) and numbers[0] > numbers[-1]:
                numbers = [abs(number) for number in numbers]  # day-8, day-15: only a hyphen
            return Data(data, labels=animal, y=days, x=numbers)
    elif None not in (day := _column(table, data.columns.get("x"), _DAY_COLUMNS), animal):
        pivoted = Data(data, _pivot(table, animal, day, weight))
        pivoted.labels, pivoted.matches_by_name = None, False
        pivoted.made_from = {"x": str(day), "y": str(weight)}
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
    def numbers(name: str, column: str) -> Any:
        return to_array(
            table[column], Subject(Declaration(name, "vector", "real", (named(""),)), column)
        )

    days, weights, flag = numbers("x", day), numbers("y", weight), find_column(table, "observed")
    rows, animals = pd.factorize(as_typed(table, animal))
    if (rows < 0).any():
        raise DataError(f"The column {animal!r} is empty in row {rows.argmin() + 1}. Fill it in.")
    if len(animals) == len(table) > 1:
        raise DataError(
            f"By the column {animal!r}, no animal is weighed twice. Name the animals' column with "
            "bayeskit.Data(table, labels=<animal>)."
        )
    x, columns = np.unique(days, return_inverse=True)
    if (again := pd.Index(rows * len(x) + columns).duplicated()).any():
        row = int(again.argmax())
        raise DataError(
            f"Row {row + 1} weighs {animal} {animals[rows[row]]} on {day} {days[row]:g} a second "
            "time. Keep one weight for each animal and day."
        )
    y, observed = np.zeros((2, len(animals), len(x)))
    y[rows, columns] = weights
    observed[rows, columns] = 1 if flag is None else numbers("observed", flag)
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
    day, animal = str(day or "x"), str(fitted.columns.get("N", "rat"))
    cases = {day: np.tile(days, len(animals)), animal: np.repeat(animals, np.size(days))}
    return Data(pd.DataFrame(cases), x_new=day, rat_new=animal)
