"""The commands that fit models and read fits."""

import csv
import json
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bayeskit as bk
from bayeskit.atomic import replacing
from bayeskit.data.files import choose_table
from bayeskit.data.inputs import find_column
from bayeskit.errors import listing
from bayeskit.posterior.summary import PROBS
from bayeskit.readers.cells import as_typed
from bayeskit.readers.formats import read_file

_OF_READER = ("encoding", "decimal", "header", "sheet", "fill")
_OF_DATA = ("labels", "allow_nan", "allow_totals")
_OF_TABLE = ("format", "style", "probs")


def _take(options: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}


def _data(model: str, paths: list[str], options: dict[str, Any]) -> bk.Data:
    """Build the data from the options that concern them, and remove those."""
    reading = _take(options, _OF_READER)
    sources = [bk.example_data(model)] if options.pop("example", False) else []

    def choose(headers: Mapping[str, Collection[str]]) -> str | None:
        mapped = [name for _, text in options.get("columns", ()) for name in text.split(",")]
        return choose_table([*bk.Model(model).data, *mapped], headers)

    files = [read_file(path, choose, **reading) for path in paths]
    tables = [file for file in files if isinstance(file, pd.DataFrame)]
    for column, text in options.pop("order", ()):
        _order(tables, column, [label.strip() for label in text.split(",")])
    variables = dict(options.pop("constants", ()))
    variables |= {name: _columns(text, tables) for name, text in options.pop("columns", ())}
    keys = {size: _columns(text, tables) for size, text in options.pop("keys", ())}
    data = bk.Data(*sources, *files, keys=keys, **_take(options, _OF_DATA))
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


def fit(model: str, data: list[str], **options: Any) -> None:
    table_options = _take(options, _OF_TABLE)
    if "inits" in options:
        inits = [bk.read_data(path) for path in options["inits"]]
        options["inits"] = inits[0] if len(inits) == 1 else inits
    _show(bk.fit(model, _data(model, data, options), **options), **table_options)


def check(model: str, data: list[str], **options: Any) -> None:
    program = bk.Model(model)
    checked = program.check(_data(model, data, options))
    print(f"The data suit {program.name}.")
    print(checked)


def summary(paths: list[str], **options: Any) -> None:
    fitted = bk.load(paths)
    if options["format"] != "text" and not fitted.diagnose().ok:
        print(f"Warning: {fitted.diagnose()}", file=sys.stderr)
    _show(fitted, **options)


def _show(
    fitted: bk.Fit,
    format: str,
    style: Any = None,
    probs: Sequence[float] = PROBS,
    parameters: list[str] | None = None,
) -> None:
    if format != "text":
        _write(fitted.summary(parameters, probs).rename_axis("parameter"), format)
    elif style or parameters or probs != PROBS:
        print(fitted.format(style or "stan", parameters, probs))
    else:
        print(fitted)


def _write(table: pd.DataFrame, format: str) -> None:
    table = table.reset_index()
    if format == "json":  # which has no NaN or infinity
        finite = table.replace([np.inf, -np.inf], np.nan)
        rows = finite.astype(object).where(finite.notna(), None).to_dict("records")
        print(json.dumps(rows, indent=1))
    else:
        table.map(_as_text).to_csv(sys.stdout, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell


def plot(paths: list[str], kind: str, out: str = "", **options: Any) -> None:
    import matplotlib

    matplotlib.use("agg")
    file = Path(out or f"{kind}.png")
    suffix = file.suffix.lower().removeprefix(".")
    if suffix not in ("png", "pdf", "svg"):
        raise bk.OptionError(f"--out is {file}, but must end in .png, .pdf or .svg.")
    if kind == "predictive" and options:
        raise bk.OptionError("A predictive check shows the outcomes. Leave out --parameters.")
    figure = getattr(bk.load(paths), f"plot_{kind.replace('-', '_')}")(**options)
    with replacing(file) as draft:
        figure.savefig(draft, format=suffix, dpi=150)
    print(file)


def report(paths: list[str], out: str) -> None:
    print(bk.load(paths).report(out))


def models(format: str) -> None:
    table = bk.models()
    if format != "text":
        _write(table, format)
        return
    for name, row in table.iterrows():
        print(f"{name} (version {row['version']}): {row['about']}\n  data: {row['data']}")
        print(f"  optional: {row['optional'] or 'none'}")


def lookup(name: str) -> None:
    print(bk.lookup(name))
