"""One table of statistics in the printed layouts of RStan, R2jags and coda."""

import math
import textwrap
from collections import Counter
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayeskit.posterior.diagnostics import Diagnosis, format_rhat
from bayeskit.posterior.result import FIXED, NUTS, Result
from bayeskit.posterior.statistics import ROUNDING

MAX_ROWS = 100
_WIDTH = 100
_ODD_WIDTH = 1.3  # times the width that half of the rows need


class Page(NamedTuple):
    """Paragraphs and tables, in order. A table is rows of text, the first being its header."""

    parts: list[str | list[list[str]]]

    def text(self) -> str:
        return "\n\n".join(_wrap(p) if isinstance(p, str) else _align(p) for p in self.parts)

    def html(self) -> str:
        blocks = (_paragraph(p) if isinstance(p, str) else _html_table(p) for p in self.parts)
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def stan_page(result: Result, table: pd.DataFrame, verdict: Diagnosis, *, whole: bool) -> Page:
    settings, record = result.settings, result.record
    chains, draws = result.draws.shape
    if record.is_approximate:
        head = [f"APPROXIMATE inference for Stan model: {_title(result)}."]
        head += [f"{draws} draws from the {record.algorithm} approximation."]
        foot = [f"Computed at {record.date} with seed {settings.seed}."]
    else:
        head = [
            f"Inference for Stan model: {_title(result)}.",
            f"{count_chains(chains)}, each with iter={_iterations(result)}; "
            f"warmup={settings.warmup}; thin={settings.thin};",
            f"post-warmup draws per chain={draws}, total post-warmup draws={chains * draws}.",
        ]
        sampler = f"NUTS({settings.metric})" if record.algorithm == NUTS else FIXED
        foot = [
            f"Samples were drawn using {sampler} at {record.date} with seed {settings.seed}.",
            "n_eff is the bulk effective sample size. Rhat compares the halves of all chains, by "
            "rank, and is 1 at convergence.",
        ]
    cells = rows(table if whole else _truncated(table), 2)
    hidden = len(table) + 1 - len(cells)
    if hidden:
        foot.insert(0, f"{hidden:,} more rows are in summary() and format().")
    return _page(result, verdict, head, [cells], foot)


def jags_page(result: Result, table: pd.DataFrame, verdict: Diagnosis, dic: str) -> Page:
    settings = result.settings
    chains, draws = result.draws.shape
    thinning = f", n.thin = {settings.thin}" if settings.thin > 1 else ""
    head = [
        f'Inference for Stan model "{_title(result)}", fit using {result.record.algorithm},',
        f" {count_chains(chains)}, each with {_iterations(result)} iterations "
        f"(first {settings.warmup} discarded){thinning}",
        f" n.sims = {chains * draws} iterations saved",
    ]
    two_digits = table["n_eff"].map(lambda size: float(f"{size:.2g}"))
    shown = table.drop(columns=["se_mean", "n_eff"]).assign(n_eff=two_digits)
    cells = rows(shown, 3, {"mean": "mu.vect", "sd": "sd.vect", "n_eff": "n.eff"})
    foot = [
        "n.eff is the effective sample size, to two digits. Rhat compares the halves of all chains "
        "and is 1 at convergence.",
        dic,
    ]
    return _page(result, verdict, head, [cells], foot)


def coda_page(result: Result, table: pd.DataFrame, verdict: Diagnosis) -> Page:
    settings = result.settings
    chains, draws = result.draws.shape
    first = (settings.warmup or 0) + 1  # Stan keeps the first of each `thin` iterations
    head = [
        f"Iterations = {first}:{first + (draws - 1) * settings.thin}",
        f"Thinning interval = {settings.thin}",
        f"Number of chains = {chains}",
        f"Sample size per chain = {draws}",
    ]
    errors = {"Naive SE": table["sd"] / math.sqrt(chains * draws), "se_mean": table["se_mean"]}
    moments = table[["mean", "sd"]].assign(**errors)
    names = {"mean": "Mean", "sd": "SD", "se_mean": "Time-series SE"}
    body: list[str | list[list[str]]] = [
        "1. Mean and standard deviation of each variable, and standard errors of the mean:",
        rows(moments, 5, names, table),
        "2. Quantiles of each variable:",
        rows(table.filter(like="%"), 3, {}, table),
    ]
    return _page(result, verdict, head, body, [])


def _page(
    result: Result,
    verdict: Diagnosis,
    head: list[str],
    body: list[str | list[list[str]]],
    foot: list[str],
) -> Page:
    record = result.record
    priors = [f"Priors: {'; '.join(record.priors)}."] if record.priors else []
    return Page(["\n".join(head + priors), *body, "\n".join([*foot, *result.notes, repr(verdict)])])


def _title(result: Result) -> str:
    version = result.record.model_version
    return result.record.model + (f" (version {version})" if version else "")


def count_chains(count: int) -> str:
    return "1 chain" if count == 1 else f"{count} chains"


def _iterations(result: Result) -> int:
    return (result.settings.warmup or 0) + result.draws.shape[1] * result.settings.thin


def _truncated(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the start of every variable, so that a long one does not push the others out."""
    if len(table) <= MAX_ROWS:
        return table
    variables = [name.partition("[")[0] for name in table.index]
    sizes = np.array(list(Counter(variables).values()))
    each = max(n for n in range(1, 11) if n == 1 or np.minimum(sizes, n).sum() <= MAX_ROWS)
    kept = table.groupby(np.array(variables), sort=False).head(each)
    return kept if len(kept) <= MAX_ROWS else kept.iloc[[*range(MAX_ROWS - 1), -1]]


def rows(
    table: pd.DataFrame,
    decimals: int,
    headings: dict[str, str] | None = None,
    spreads: pd.DataFrame | None = None,
) -> list[list[str]]:
    spreads = table if spreads is None else spreads
    widths = spreads["sd"].to_numpy()
    if {"25%", "75%"} <= set(spreads):  # a heavy tail inflates the sd
        upper = spreads["75%"].to_numpy()
        middle = upper - spreads["25%"].to_numpy()
        is_spread = middle > ROUNDING * np.abs(upper)
        widths = np.where(is_spread, np.fmin(widths, middle), widths)
    columns = list(table.columns)
    lines = [["", *((headings or {}).get(column, column) for column in columns)]]
    for name, values, width in zip(table.index, table.to_numpy().tolist(), widths, strict=True):
        cells = zip(columns, values, strict=True)
        lines.append([name, *(_cell(column, value, width, decimals) for column, value in cells)])
    return lines


def _cell(column: str, value: float, width: float, decimals: int) -> str:
    if math.isnan(value):
        return "NaN"
    if column == "Rhat":
        return format_rhat(value) if value < 1e3 else f"{value:.0e}"
    if column in ("n_eff", "tail_eff"):
        return f"{value:.0f}"
    return format(value, _spec(value, width, decimals))


def _spec(value: float, width: float, decimals: int) -> str:
    """Fixed decimals as in R, or more digits where those would hide a posterior this wide."""
    if not math.isfinite(value):
        return ""
    if not 0 < width < math.inf:
        is_short = math.isclose(value, round(value, decimals), rel_tol=1e-12) and abs(value) < 1e7
        return f"z.{decimals}f" if is_short else ".6g"
    needed = 1 - math.floor(math.log10(width))
    if needed <= 6 and abs(value) < 1e7:
        return f"z.{max(decimals, needed)}f"
    exponent = math.floor(math.log10(abs(value) or width))
    return f".{min(max(exponent + needed, 2), 16)}e"


def _align(rows: list[list[str]]) -> str:
    widths = _column_widths(rows)
    return "\n".join(
        " ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def _column_widths(rows: list[list[str]]) -> list[int]:
    """Widths that fit every row, but for odd ones that would push all the others off the page."""
    header, *body = (list(map(len, row)) for row in rows)
    # What the narrowest row needs, then the two narrowest, and so on.
    needs = np.maximum.accumulate([header, *sorted(body, key=sum)])
    totals = needs.sum(axis=1) + len(header) - 1
    room = max(_WIDTH, _ODD_WIDTH * totals[len(rows) // 2])
    return list(needs[totals <= room][-1].tolist())


def _wrap(paragraph: str) -> str:
    return "\n".join(
        textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for line in paragraph.splitlines()
    )


def _paragraph(paragraph: str) -> str:
    return f"<p>{'<br>'.join(map(escape, paragraph.splitlines()))}</p>"


def _html_table(rows: list[list[str]]) -> str:
    head = "".join(f"<th>{escape(cell)}</th>" for cell in rows[0])
    body = "".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
        for name, *cells in rows[1:]
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
