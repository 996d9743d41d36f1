"""The command line's grammar. It imports nothing heavy, so that --help is instant."""

import json
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from typing import Any

PLOTS = (
    "trace",
    "intervals",
    "density",
    "trace-density",
    "histogram",
    "prior-posterior",
    "predictive",
    "pairs",
)

_STYLES = ("stan", "jags", "coda", "markdown", "latex")

# Each is the keyword of bayeskit.fit with the same name.
_SAMPLING: dict[str, tuple[type, str]] = {
    "chains": (int, "default 4"),
    "draws": (int, "kept in each chain, after thinning; default 1000"),
    "warmup": (int, "iterations of Stan's standard warm-up; by default a pilot plans it"),
    "thin": (int, "keep one iteration in this many"),
    "seed": (int, "the same seed gives the same draws"),
    "adapt-delta": (float, "target acceptance rate; raise it against divergences"),
    "max-treedepth": (int, "default 10"),
    "metric": (str, "diag_e, dense_e or unit_e"),
    "min-ess": (int, "rerun until the effective sample size reaches this"),
    "parallel-chains": (int, "by default, as the cores allow"),
    "threads-per-chain": (int, "for reduce_sum"),
}


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not name:
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=...")
    return name, value


def _constant(text: str) -> tuple[str, Any]:
    name, value = _assignment(text)
    try:
        return name, json.loads(value) if value.lstrip().startswith("[") else float(value)
    except ValueError:
        raise ArgumentTypeError(f"{value!r} is neither a number nor a list like [1, 2]") from None


def _add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a bundled name or a .stan file")
    parser.add_argument("--example", action="store_true", help="use its worked example's data")
    _add_data(parser)


def _add_data(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", nargs="*", default=[], help="tables, JSON or R dumps"
    )
    add = parser.add_argument_group("data").add_argument
    add("--map", dest="columns", type=_assignment, action="append", metavar="NAME=COLUMN[,...]",
        help="take a variable from a column, or a matrix from several")  # fmt: skip
    add("--set", dest="constants", type=_constant, action="append", metavar="NAME=VALUE",
        help="give a variable a number or a list")  # fmt: skip
    add("--order", type=_assignment, action="append", metavar="COLUMN=LABEL,...",
        help="the order of a column's labels, as for an ordered outcome")  # fmt: skip
    add("--labels", metavar="COLUMN", help="the column that names the rows or groups")
    add("--keys", type=_assignment, action="append", metavar="SIZE=COLUMN[,...]",
        help="the key column of a size, for a long table or a join")  # fmt: skip
    add("--allow-totals", action="store_true", help="keep rows that look like totals")
    add("--allow-nan", action="append", metavar="NAME", help="a variable in which NaN is meant")
    add("--encoding", help="of the files; default utf-8")
    add("--decimal", choices=".,", metavar="MARK", help=". or , where a file leaves it open")
    add("--header", type=int, metavar="LINE", help="the line that holds the column names")
    add("--no-header", dest="header", action="store_const", const=False, help="name them V1, V2")
    add("--sheet", help="the sheet of a workbook")
    add("--fill", choices=["row", "column"], help="the order of arrays: row for BUGS")


def _add_format(parser: ArgumentParser, *, styles: bool) -> None:
    parser.add_argument("--format", choices=("text", "csv", "json"), default="text")
    if styles:
        parser.add_argument("--style", choices=_STYLES, help="of the text")
        parser.add_argument("--probs", type=float, nargs="+", metavar="P", help="the quantiles")


def _add_derive(parser: ArgumentParser) -> None:
    about = "add a variable, as in gap='a[1] - a[2]'"
    parser.add_argument(
        "--derive", type=_assignment, action="append", metavar="NAME=EXPRESSION", help=about
    )


def _add_scoring(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--outcome", metavar="NAME", help="one of several")
    add("--refit", action="store_true", help="refit without each observation whose k is high")
    add("--k", type=int, metavar="N", help="use so many folds, and not LOO")
    add("--by", metavar="NAME", help="leave out whole groups, and not rows")
    add("--seed", type=int, metavar="N", help="of the folds and the refits")
    _add_format(parser, styles=False)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("bayeskit", description="Fit Stan models and read the results.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: str, about: str, *, of_fit: bool = False) -> ArgumentParser:
        own = commands.add_parser(
            run.partition(":")[2], help=about, description=about, argument_default=SUPPRESS
        )
        own.set_defaults(run=run)
        if of_fit:
            own.add_argument(
                "paths", metavar="FIT", nargs="+", help="a saved fit, or CmdStan's CSVs"
            )
        return own

    fit = command("analysis:fit", "sample a model's posterior and print the summary")
    _add_model(fit)
    _add_format(fit, styles=True)
    fit.add_argument("--out", "--file", dest="file", metavar="FILE",
                     help="save the fit there, or reuse it if nothing changed")  # fmt: skip
    add = fit.add_argument_group("sampling").add_argument
    for name, (kind, about) in _SAMPLING.items():
        add(f"--{name}", type=kind, help=about, metavar="NAME" if kind is str else "N")
    add("--inits", nargs="+", metavar="FILE", help="a JSON or R dump file, or one for each chain")
    add(
        "--parameters", nargs="+", metavar="NAME", help="the variables to keep, with spaces between"
    )
    add("--no-rewrite", dest="rewrite", action="store_false", help="sample the program as written")
    add("--no-pilot", dest="pilot", action="store_false", help="Stan's plain defaults")
    add("--progress", action=BooleanOptionalAction)

    _add_model(command("analysis:check", "check data against a model, without compiling"))
    summary = command("analysis:summary", "print a fit's summary", of_fit=True)
    summary.add_argument("--parameters", nargs="+", metavar="NAME")
    _add_derive(summary)
    _add_format(summary, styles=True)
    plot = command("analysis:plot", "draw a figure of a fit", of_fit=True)
    plot.add_argument("--kind", choices=PLOTS, default="trace")
    plot.add_argument("--parameters", nargs="+", metavar="NAME")
    plot.add_argument("--out", metavar="FILE", help=".png, .pdf or .svg; default KIND.png")
    _add_derive(plot)
    plot.add_argument("--sort", action="store_true", help="intervals: the largest first")
    plot.add_argument("--prob", type=float, nargs="+", metavar="P", help="intervals: one or two")
    plot.add_argument("--outcome", metavar="NAME", help="predictive: one of several")
    plot.add_argument("--by", metavar="NAME", help="predictive: a panel for each group")
    plot.add_argument("--stat", metavar="NAME", help="predictive: a statistic, such as sd")
    _add_scoring(command("checking:loo", "cross-validate a saved fit", of_fit=True))
    _add_scoring(command("checking:compare", "rank saved fits by cross-validation", of_fit=True))
    predict = command("checking:predict", "predict new rows from a saved fit")
    predict.add_argument("path", metavar="FIT", help="a saved fit")
    _add_data(predict)
    predict.add_argument("--new-groups", action="store_true", help="draw unseen groups' effects")
    predict.add_argument("--outcome", metavar="NAME", help="one of several")
    predict.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same draws")
    predict.add_argument("--prob", type=float, metavar="P", help="of the interval; default 0.95")
    _add_format(predict, styles=False)
    report = command("analysis:report", "write a fit's interactive page", of_fit=True)
    report.add_argument("--out", metavar="FILE", default="report.html")
    report.add_argument("--no-predictive", dest="predictive", action="store_false",
                        help="run nothing, and show none of the data")  # fmt: skip
    _add_format(command("analysis:models", "list the bundled models"), styles=False)
    command("analysis:lookup", "find Stan's function for an R, JAGS or SciPy name").add_argument(
        "name"
    )

    upgrade = command(
        "old_syntax:upgrade", "print a program from before Stan 2.33 in today's syntax"
    )
    upgrade.add_argument("file", metavar="FILE", help="a .stan file")
    upgrade.add_argument("--out", metavar="FILE", help="write it there, even over FILE itself")

    command("upkeep:setup", "install the toolchain now and not at the first fit")
    command("upkeep:doctor", "show which toolchain was found, and how to mend it")
    cache = command("upkeep:cache", "list or clear the compiled models")
    cache.add_argument("action", nargs="?", choices=("list", "clear"), default="list")
    return parser
