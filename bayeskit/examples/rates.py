"""Binomial rates: one, the difference of two, and one that several experiments share.

The models are from Lee and Wagenmakers, Bayesian Cognitive Modeling, chapter 3.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, Patch, Rectangle
from scipy import stats

import bayeskit as bk
from bayeskit.display.figures import panels
from bayeskit.examples.outputs import SEED, Outputs
from bayeskit.examples.sources import Given

# For each model: its nodes as (kind, x, y), and its arrows.
_GRAPHS: dict[str, Any] = {
    "One rate": (
        {r"\theta": ("unknown", 0, 1), "k": ("count", 0, 0), "n": ("count", 0, -1)},
        [(r"\theta", "k"), ("n", "k")],
    ),
    "A difference of rates": (
        {
            r"\delta": ("computed", 0, 1.8),
            r"\theta_1": ("unknown", -0.6, 1), r"\theta_2": ("unknown", 0.6, 1),
            "k_1": ("count", -0.6, 0), "k_2": ("count", 0.6, 0),
            "n_1": ("count", -0.6, -1), "n_2": ("count", 0.6, -1),
        },
        [
            (r"\theta_1", r"\delta"), (r"\theta_1", "k_1"), ("n_1", "k_1"),
            (r"\theta_2", r"\delta"), (r"\theta_2", "k_2"), ("n_2", "k_2"),
        ],
    ),
    "A common rate": (
        {r"\theta": ("unknown", 0, 1), "k_j": ("count", 0, 0), "n_j": ("count", 0, -1)},
        [(r"\theta", "k_j"), ("n_j", "k_j")],
    ),
}  # fmt: skip


def fit_one(data: Any) -> bk.Fit:
    inits = [{"theta": 0.1}, {"theta": 0.9}]
    return bk.fit("rate", data, chains=2, draws=20_000, inits=inits, seed=SEED)


def fit_difference(data: Any) -> bk.Fit:
    inits = [{"theta1": 0.1, "theta2": 0.9}]
    return bk.fit("rate_difference", data, chains=1, draws=10_000, inits=inits, seed=SEED)


def fit_common(data: Any) -> bk.Fit:
    return bk.fit("common_rate", data, chains=1, draws=1000, inits=[{"theta": 0.5}], seed=SEED)


def quartiles(fit: bk.Fit, *, by_chain: bool = False) -> pd.DataFrame:
    table = fit.summary("theta", probs=(0, 0.25, 0.5, 0.75, 1), by_chain=by_chain)
    table = table.rename(columns={"0%": "min", "100%": "max"})
    return table[["min", "25%", "50%", "mean", "75%", "max"]]


def plot_betas() -> Figure:
    theta = np.linspace(0, 1, 300)
    shapes = [(5, 1), (1, 3), (2, 2), (1, 1)]
    curves = {f"Beta({a}, {b})": stats.beta.pdf(theta, a, b) for a, b in shapes}
    return bk.plot_curves(theta, curves, xlabel="Rate")


def plot_posterior(fit: bk.Fit, name: str, *, whole_range: bool = True) -> Figure:
    """`whole_range` gives the book's axes, which would flatten or cut a sharper posterior."""
    figure = fit.plot_histogram(name, bins=80)
    axis = figure.axes[0]
    axis.set_xlabel("Difference in rates, delta" if name == "delta" else "Rate, theta")
    if whole_range:
        axis.set(xlim=(-1 if name == "delta" else 0, 1), ylim=(0, 10))
    return figure


def plot_graphs() -> Figure:
    """The three models as directed graphs."""
    figure, axes = panels(1, 3, size=(8, 3.9))
    for axis, (title, (nodes, arrows)) in zip(axes, _GRAPHS.items(), strict=True):
        shapes = {name: _draw_node(axis, name, *node) for name, node in nodes.items()}
        for tail, head in arrows:
            arrow = FancyArrowPatch(
                nodes[tail][1:], nodes[head][1:], patchA=shapes[tail], patchB=shapes[head],
                arrowstyle="-|>", mutation_scale=14, color="black",
            )  # fmt: skip
            axis.add_patch(arrow)
        axis.set(title=title, xlim=(-1.3, 1.3), ylim=(-1.75, 2.2), aspect="equal")
        axis.set_axis_off()
    axes[2].add_patch(Rectangle((-0.7, -1.65), 1.4, 2.05, fill=False))
    axes[2].text(0, -1.55, "experiment $j$", ha="center")
    key = "Circle: continuous. Square: count. Shaded: observed. Double: computed. Frame: repeated."
    figure.supxlabel(key, fontsize="medium")
    return figure


def _draw_node(axis: Axes, name: str, kind: str, x: float, y: float) -> Patch:
    shape: Patch = Circle((x, y), 0.28, fill=False)
    if kind == "count":
        shape = Rectangle((x - 0.25, y - 0.25), 0.5, 0.5, facecolor="0.82", edgecolor="black")
    elif kind == "computed":
        axis.add_patch(Circle((x, y), 0.23, fill=False))
    axis.text(x, y, f"${name}$", ha="center", va="center", fontsize=14)
    return axis.add_patch(shape)


def run(given: Given | None) -> Outputs:
    """The first experiment alone, the first against the second, and then all of them."""
    is_book = given is None
    data = bk.example_data("common_rate") if given is None else given
    if isinstance(data, dict) and np.isscalar(data.get("k")) and "n" in data:
        data = data | {"k": [data["k"]], "n": [data["n"]]}
    values = bk.Model("common_rate").check(data).values
    k, n = values["k"], values["n"]
    prior = {name: values[name] for name in ("prior_a", "prior_b")}
    yield "betas.png", plot_betas()
    yield "graphs.png", plot_graphs()

    one = fit_one({"k": k[0], "n": n[0], **prior})
    yield f"One rate: {k[0]} of {n[0]}", one.format("jags")
    yield "Draws of theta", quartiles(one)
    yield "Draws of theta, by chain", quartiles(one, by_chain=True)
    yield "trace.png", one.plot_trace()
    yield "rate.png", plot_posterior(one, "theta", whole_range=is_book)
    if len(k) == 1:
        return

    two = fit_difference({"k1": k[0], "n1": n[0], "k2": k[1], "n2": n[1], **prior})
    yield f"Difference: {k[0]} of {n[0]} against {k[1]} of {n[1]}", two.format("jags")
    yield "Estimates of delta, with a 95% interval", two.estimates("delta")
    yield "Probability that delta < 0", f"{two.probability('delta < 0'):.3f}"
    yield "difference.png", plot_posterior(two, "delta", whole_range=is_book)

    common = fit_common(data)
    yield f"Common rate of {len(k)} experiments", common.format("jags")
    yield "Estimates of the common theta, with a 95% interval", common.estimates("theta")
    yield "common.png", plot_posterior(common, "theta", whole_range=is_book)
