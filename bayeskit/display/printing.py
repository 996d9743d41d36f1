"""Choose the rows and columns of each printed layout."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayeskit.display import layouts
from bayeskit.display.paper_tables import paper_table
from bayeskit.errors import OptionError, listing
from bayeskit.posterior.deviance import dic_of
from bayeskit.posterior.diagnostics import Diagnosis
from bayeskit.posterior.draws import Draws, Names
from bayeskit.posterior.result import Result
from bayeskit.posterior.summary import PROBS, one_chain, statistics_table

_STYLES = ("stan", "jags", "coda", "markdown", "latex")


def summary_table(
    result: Result, parameters: Names, probs: Sequence[float], by_chain: bool = False
) -> pd.DataFrame:
    draws, probs = result.draws, np.atleast_1d(probs).tolist()
    if by_chain:
        chains = range(1, draws.shape[0] + 1)
        tables = {n: statistics_table(one_chain(draws, n), parameters, probs) for n in chains}
        table = pd.concat(tables, names=["chain", "parameter"])
    elif tuple(probs) == PROBS and draws.find(parameters) == draws.find(result.reported):
        table = result.statistics
    else:
        table = statistics_table(draws, parameters, probs)
    of_chains = ["se_mean", "n_eff", "Rhat"] if result.record.is_approximate else []
    return table.drop(columns=["tail_eff", *of_chains])


def formatted(
    result: Result,
    deviances: NDArray[np.float64] | None,
    verdict: Diagnosis,
    style: str,
    parameters: Names,
    probs: Sequence[float],
) -> str:
    if style not in _STYLES:
        raise OptionError(f"style is {style!r}, but must be one of {listing(map(repr, _STYLES))}.")
    if style in ("markdown", "latex"):
        table = summary_table(result, result.plotted if parameters is None else parameters, probs)
        return paper_table(result, table, verdict, style)
    return _page(result, deviances, verdict, style, parameters, probs).text()


def _page(
    result: Result,
    deviances: NDArray[np.float64] | None,
    verdict: Diagnosis,
    style: str,
    parameters: Names,
    probs: Sequence[float],
) -> layouts.Page:
    if style != "stan" and result.record.is_approximate:
        raise OptionError(f"The {style} layout describes chains, and an approximation has none.")
    table = summary_table(result, result.reported if parameters is None else parameters, probs)
    if style == "stan":
        return layouts.stan_page(result, table, verdict, whole=True)
    table = table.drop(index="lp__", errors="ignore") if parameters is None else table
    if style == "coda":
        return layouts.coda_page(result, table, verdict)
    if deviances is None:
        note = "No deviance, pD or DIC: dic() says why."
        return layouts.jags_page(result, table, verdict, note)
    row = statistics_table(Draws({"deviance": deviances}), None, probs)[table.columns]
    _, penalty, criterion = dic_of(deviances)
    note = (
        f"DIC info (using the rule pD = var(deviance)/2)\npD = {penalty:.1f} and DIC = "
        f"{criterion:.1f}\nDIC is the mean deviance plus pD; lower predicts better."
    )
    return layouts.jags_page(result, pd.concat([table, row]), verdict, note)
