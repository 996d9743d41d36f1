"""The summary as a Markdown or LaTeX table, with as many digits as the draws support."""

import math
import re

import pandas as pd

from bayeskit.posterior.diagnostics import Diagnosis, format_rhat
from bayeskit.posterior.result import Result

_HEADINGS = {"mean": "Mean", "sd": "SD", "n_eff": "ESS", "Rhat": "R-hat"}
_MOST_DECIMALS = 6
_LARGEST_PLAIN = 1e9
# An underscore inside a word, and brackets that make no link, are plain text in Markdown.
_MARKDOWN = re.compile(r"[\\`*<>&$~|#^@]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}


def paper_table(result: Result, table: pd.DataFrame, verdict: Diagnosis, style: str) -> str:
    count = math.prod(result.draws.shape)
    errors = table["se_mean"] if "se_mean" in table else table["sd"] / math.sqrt(count)
    shown = table.drop(columns="se_mean", errors="ignore")
    header = ["Parameter", *(_HEADINGS.get(column, column) for column in shown.columns)]
    rows = [
        [
            " ".join(str(name).split()),
            *(_cell(str(column), value, error) for column, value in row.items()),
        ]
        for (name, row), error in zip(shown.iterrows(), errors, strict=True)
    ]
    notes = [f"Draws: {result.caveat}."] if result.caveat else []
    if verdict.problems.keys() - {"approximate", "refit"}:
        notes.append("These draws failed their checks. Do not rely on them yet.")
    return _markdown(header, rows, notes) if style == "markdown" else _latex(header, rows, notes)


def _cell(column: str, value: float, error: float) -> str:
    """The last digit is the first that another seed could change."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else f"{value}"
    if column == "Rhat":
        return format_rhat(value)
    if column == "n_eff":
        return f"{float(f'{value:.2g}'):.0f}"
    if not 0 < error < math.inf:  # a constant
        return f"{value:z.6g}"
    decimals = -math.floor(math.log10(2 * error))
    rounded = round(value, decimals)
    if not rounded or (decimals <= _MOST_DECIMALS and abs(value) < _LARGEST_PLAIN):
        return f"{rounded:z.{max(decimals, 0) if decimals <= _MOST_DECIMALS else 0}f}"
    return f"{rounded:.{min(math.floor(math.log10(abs(rounded))) + decimals, 16)}e}"


def _markdown(header: list[str], rows: list[list[str]], notes: list[str]) -> str:
    table = [header, *([_MARKDOWN.sub(r"\\\g<0>", name), *cells] for name, *cells in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, [":".ljust(widths[0], "-"), *(":".rjust(own, "-") for own in widths[1:])])
    padded = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in table)
    return "\n\n".join(["\n".join(f"| {' | '.join(row)} |" for row in padded), *notes])


def _latex(header: list[str], rows: list[list[str]], notes: list[str]) -> str:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    headings = [r"$\widehat{R}$" if own == "R-hat" else _escaped(own) for own in header]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
            r"\hline",
            line(headings),
            r"\hline",
            *(line([_escaped(name), *map(_latex_number, cells)]) for name, *cells in rows),
            r"\hline",
            *(line([rf"\multicolumn{{{len(header)}}}{{l}}{{{_escaped(own)}}}"]) for own in notes),
            r"\end{tabular}",
        ]
    )


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(_LATEX)).replace("--", "-{}-")


def _latex_number(cell: str) -> str:
    digits, _, exponent = cell.replace("inf", r"\infty").partition("e")
    if exponent:
        return rf"${digits} \times 10^{{{int(exponent)}}}$"
    return f"${digits}$" if digits.startswith(("-", "\\")) else digits
