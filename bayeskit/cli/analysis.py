"""The commands that fit models and read fits."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bayeskit as bk
from bayeskit.atomic import replacing
from bayeskit.cli.given_data import data_of, take
from bayeskit.cli.tables import write_table
from bayeskit.posterior.summary import PROBS

_OF_TABLE = ("format", "style", "probs")
_OF_PLOT = {"predictive": {"outcome", "by", "stat"}, "intervals": {"parameters", "sort", "prob"}}


def _data(model: str, paths: list[str], options: dict[str, Any]) -> bk.Data:
    sources = [bk.example_data(model)] if options.pop("example", False) else []
    return data_of(bk.Model(model), paths, options, *sources)


def _loaded(paths: list[str], options: dict[str, Any]) -> bk.Fit:
    return bk.load(paths).derive(**dict(options.pop("derive", ())))


def fit(model: str, data: list[str], **options: Any) -> None:
    table_options = take(options, _OF_TABLE)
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
    fitted = _loaded(paths, options)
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
        write_table(fitted.summary(parameters, probs).rename_axis("parameter"), format)
    elif style or parameters or probs != PROBS:
        print(fitted.format(style or "stan", parameters, probs))
    else:
        print(fitted)


def plot(paths: list[str], kind: str, out: str = "", **options: Any) -> None:
    import matplotlib

    matplotlib.use("agg")
    file = Path(out or f"{kind}.png")
    suffix = file.suffix.lower().removeprefix(".")
    if suffix not in ("png", "pdf", "svg"):
        raise bk.OptionError(f"--out is {file}, but must end in .png, .pdf or .svg.")
    if odd := options.keys() - _OF_PLOT.get(kind, {"parameters"}) - {"derive"}:
        raise bk.OptionError(f"--kind {kind} does not take it. Leave out --{min(odd)}.")
    figure = getattr(_loaded(paths, options), f"plot_{kind.replace('-', '_')}")(**options)
    with replacing(file) as draft:
        figure.savefig(draft, format=suffix, dpi=150)
    print(file)


def report(paths: list[str], out: str, **options: Any) -> None:
    print(bk.load(paths).report(out, **options))


def models(format: str) -> None:
    table = bk.models()
    if format != "text":
        write_table(table, format)
        return
    for name, row in table.iterrows():
        print(f"{name} (version {row['version']}): {row['about']}\n  data: {row['data']}")
        print(f"  optional: {row['optional'] or 'none'}")


def lookup(name: str) -> None:
    print(bk.lookup(name))
