"""Rats (Gelfand, Hills, Racine-Poon and Smith, 1990): a growth line for each animal."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import bayeskit as bk
from bayeskit.display.figures import BLUE, panels
from bayeskit.examples.outputs import SEED, Outputs
from bayeskit.examples.sources import Given
from bayeskit.workflow.prediction import Prediction

POPULATION = ["mu_alpha", "mu_beta", "sigma_y", "sigma_alpha", "sigma_beta", "alpha0"]


def weights(data: Any) -> pd.DataFrame:
    """A row for each rat and a column for each day, whatever form the data have."""
    checked = bk.Model("rats").check(data)
    values = checked.values
    rats = pd.Index(checked.labels.get("N") or range(1, values["N"] + 1), name="rat")
    table = pd.DataFrame(values["y"], rats, pd.Index(values["x"], name="day"))
    return table.where(values["observed"] == 1)


def plot_weights(table: pd.DataFrame) -> Figure:
    figure, [axis] = panels()
    for _, rat in table.sort_index(axis=1).iterrows():
        axis.plot(rat.dropna(), "o-", color=BLUE, alpha=0.45, linewidth=0.8, markersize=3)
    axis.set(xlabel="Day", ylabel="Weight")
    return figure


def fit_growth(data: Any) -> bk.Fit:
    return bk.fit("rats", data, chains=4, warmup=1000, draws=1000, seed=SEED)


def predict(fit: bk.Fit, rats: Any, days: Any) -> Prediction:
    """Every one of `rats` on every one of `days`, draw by draw."""
    cases = pd.MultiIndex.from_product([rats, days], names=["rat", "day"])
    return fit.predict(cases.to_frame(index=False))


def plot_predictions(fit: bk.Fit, table: pd.DataFrame, days: Any) -> Figure:
    """The lightest rat, a middling one and the heaviest."""
    by_weight = table.index[fit["alpha"].mean(axis=0).argsort()]
    chosen = by_weight[[0, len(table) // 2, -1]].unique()
    observed = table.melt(value_name="weight", ignore_index=False).reset_index()
    figure = predict(fit, chosen, days).plot("day", by="rat", observed=observed, ylabel="weight")
    figure.set_figheight(4.6)
    return figure


def run(given: Given | None) -> Outputs:
    data = bk.example_data("rats") if given is None else given
    table = weights(data)
    first, last = (0, 100) if given is None else _beyond(table.columns.to_numpy())
    days = np.linspace(first, last, 101 if given is None else 21)
    yield "The first rows of the data", table.head(6)
    yield "weights.png", plot_weights(table)

    fit = fit_growth(data)
    yield "The population", fit.format("stan", POPULATION)
    yield "trace.png", fit.plot_trace(POPULATION)

    predicted = predict(fit, table.index, days).summary()
    some = predicted[(predicted["rat"] == table.index[0]) & predicted["day"].isin(days[::10])]
    heading = "The first rat, with 95% intervals for its line (expected) and for a new weighing"
    yield heading, some.set_index(["quantity", "rat", "day"])
    yield "predictions.csv", predicted
    yield "predictions.png", plot_predictions(fit, table, days)


def _beyond(days: Any) -> tuple[float, float]:
    """Half the observed span further on each side, though not to before day 0."""
    first, margin = days.min(), np.ptp(days) / 2
    return first - (min(margin, first) if first >= 0 else margin), days.max() + margin
