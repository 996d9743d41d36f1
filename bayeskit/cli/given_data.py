"""The data that a command's files and options describe."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd

import bayeskit as bk
from bayeskit.data.files import choose_table
from bayeskit.data.inputs import find_column
from bayeskit.errors import listing
from bayeskit.readers.cells import as_typed
from bayeskit.readers.formats import read_file

_OF_READER = ("encoding", "decimal", "header", "sheet", "fill")
_OF_DATA = ("labels", "allow_nan", "allow_totals")


def take(options: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def data_of(model: bk.Model, paths: list[str], options: dict[str, Any], *sources: Any) -> bk.Data:
    """Build the data from the options that concern them, and remove those."""
    reading = take(options, _OF_READER)

    def choose(headers: Mapping[str, Collection[str]]) -> str | None:
        mapped = [name for _, text in options.get("columns", ()) for name in text.split(",")]
        return choose_table([*model.data, *mapped], headers)

    files = [read_file(path, choose, **reading) for path in paths]
    tables = [file for file in files if isinstance(file, pd.DataFrame)]
    for column, text in options.pop("order", ()):
        _order(tables, column, [label.strip() for label in text.split(",")])
    variables = dict(options.pop("constants", ()))
    variables |= {name: _columns(text, tables) for name, text in options.pop("columns", ())}
    keys = {size: _columns(text, tables) for size, text in options.pop("keys", ())}
    data = bk.Data(*sources, *files, keys=keys, **take(options, _OF_DATA))
    data.assign(variables)
    return data


def _columns(text: str, tables: list[pd.DataFrame]) -> str | list[str]:
    """One column, or a list: a single column with a comma after it is a list too."""
    if "," not in text or any(find_column(table, text) is not None for table in tables):
        return text
    return [column.strip() for column in text.removesuffix(",").split(",")]


def _order(tables: list[pd.DataFrame], column: str, labels: list[str]) -> None:
    holders = [(table, key) for table in tables if (key := find_column(table, column)) is not None]
    if not holders:
        raise bk.DataError(f"--order: there is no column {column!r}.")
    for table, key in holders:
        typed = as_typed(table, key).map(str, na_action="ignore")
        if odd := sorted(set(typed.dropna()) - set(labels)):
            raise bk.DataError(f"--order leaves out {listing(map(repr, odd))}, found in {key!r}.")
        table[key] = pd.Categorical(typed, list(dict.fromkeys(labels)), ordered=True)
