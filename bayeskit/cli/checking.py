"""The commands that cross-validate saved fits and predict from them."""

from pathlib import Path
from typing import Any

import pandas as pd

import bayeskit as bk
from bayeskit.cli.given_data import data_of, take
from bayeskit.cli.tables import write_table
from bayeskit.errors import warn


def _loaded(paths: str | list[str]) -> bk.Fit:
    fitted = bk.load(paths)
    if not fitted.diagnose().ok:
        warn(f"{paths if isinstance(paths, str) else paths[0]}: {fitted.diagnose()}")
    return fitted


def _estimate(fitted: bk.Fit, options: dict[str, Any]) -> Any:
    if not options.keys() & {"k", "by"}:
        return fitted.loo(**options)
    if "refit" in options:
        raise bk.OptionError("--k and --by already refit. Leave out --refit.")
    return fitted.kfold(**options)


def _show(table: pd.DataFrame, format: str) -> None:
    if format == "text":
        print(table.to_string(index=table.index.name is not None, float_format="{:.4g}".format))
    else:
        write_table(table, format)


def loo(paths: list[str], format: str, **options: Any) -> None:
    """As text, the estimate. As a table, each observation's part of it."""
    estimate = _estimate(_loaded(paths), options)
    if format == "text":
        print(estimate)
        return
    parts = {"elpd_i": estimate.elpd_i, "pareto_k": estimate.pareto_k}
    table = pd.DataFrame({name: own.to_series() for name, own in parts.items() if own is not None})
    write_table(table.reset_index(), format)


def compare(paths: list[str], format: str, **options: Any) -> None:
    if len(set(paths)) < max(len(paths), 2):
        raise bk.OptionError("compare takes two or more different saved fits.")
    stems = [Path(path).stem for path in paths]
    pairs = zip(stems if len(set(stems)) == len(stems) else paths, paths, strict=True)
    estimates = {name: _estimate(_loaded(path), options) for name, path in pairs}
    _show(bk.compare(estimates).rename_axis("fit"), format)


def predict(path: str, data: list[str], format: str, **options: Any) -> None:
    fitted, interval = _loaded(path), take(options, ["prob"])
    new = data_of(fitted.model, data, options)
    table = fitted.predict(new, **options).summary(**interval)
    _show(table if table.index.dtype.kind == "i" else table.rename_axis("case"), format)
