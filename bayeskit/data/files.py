"""Choose among the tables in a file, such as a workbook's sheets, by the model's variables."""

from collections.abc import Collection, Mapping
from functools import partial
from string import digits
from typing import Any

import pandas as pd

from bayeskit.data.inputs import Data, fold
from bayeskit.errors import DataError, listing
from bayeskit.language.program import NEW, Program
from bayeskit.readers.formats import read_file
from bayeskit.readers.r_objects import Workspace


def with_tables_chosen(data: Data, program: Program) -> Data:
    """Add the sheet, or the data frame or list from R, that has what the data still lack."""
    if not data.undecided:
        return data
    wanted = {name.removesuffix(NEW) for name in program.data} - program.sizes - data.values.keys()
    for columns in data.columns.values():
        wanted |= {columns} if isinstance(columns, str) else set(columns)
    chosen = [
        _from_workspace(source, wanted, program)
        if isinstance(source, Workspace)
        else read_file(source, partial(choose_table, wanted))
        for source in data.undecided
    ]
    settled = Data(*chosen, data)
    settled.undecided = []
    return settled


def choose_table(wanted: Collection[str], headers: Mapping[str, Collection[str]]) -> str | None:
    """The table that has all the wanted names that any other has, and more; else None."""
    found = {name: _found(wanted, own) for name, own in headers.items()}
    best = max(found, key=lambda name: len(found[name]))
    is_clear = all(own < found[best] for name, own in found.items() if name != best)
    return best if found[best] and is_clear else None


def _found(wanted: Collection[str], headers: Collection[str]) -> set[str]:
    """The columns X1, X2 and so on count for X."""
    folded = set(map(fold, headers))
    folded |= {header.rstrip(digits).removesuffix("_") for header in folded}
    return folded & set(map(fold, wanted))


def _from_workspace(objects: Workspace, wanted: set[str], program: Program) -> Any:
    tables = {
        name: [str(header) for header in value]
        for name, value in objects.items()
        if isinstance(value, pd.DataFrame | dict) and name not in program.data
    }
    holders = {name: headers for name, headers in tables.items() if _found(wanted, headers)}
    if not holders:
        return None
    chosen = choose_table(wanted, holders)
    if chosen is None:
        raise DataError(
            f"The objects {listing(holders)} all hold variables of the model. Pass those that you "
            f"mean, as in bayeskit.read_data(path)[{next(iter(holders))!r}]."
        )
    return objects[chosen]
