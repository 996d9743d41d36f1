"""Figures that check a model: replicates against data, prior against posterior, calibration."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bayeskit.display.figures import BLUE, GREY, ORANGE, SKY, literal, panels
from bayeskit.display.plots import finish, grid_of
from bayeskit.posterior.draws import Scalars
from bayeskit.posterior.result import Record
from bayeskit.posterior.summary import density, is_discrete

_FEW_OBSERVATIONS = 15
_REPLICATES_DRAWN = 50
_MOST_BARS = 40
_FEWEST_PRIOR_DRAWS = 200


class Outcome(NamedTuple):
    """Observed values, their (draw, ...) replicates and, if they are codes, their labels."""

    name: str
    observed: NDArray[Any]
    replicates: NDArray[Any]
    labels: list[str]


def plot_replicates(outcomes: list[Outcome], kind: str, record: Record) -> Figure:
    """One panel for each outcome."""
    figure, axes = panels(1, len(outcomes), size=(2.4 + 4 * len(outcomes), 4.2))
    for axis, (name, observed, replicates, labels) in zip(axes, outcomes, strict=True):
        observed, replicates = observed.ravel(), replicates.reshape(len(replicates), -1)
        if 0 < len(labels) < _MOST_BARS:
            _draw_frequencies(axis, literal(name), observed, replicates, len(labels))
            is_crowded = sum(map(len, labels)) > 40
            axis.set_xticks(
                range(1, len(labels) + 1), map(literal, labels), rotation=90 * is_crowded
            )
            axis.set_xlim(0.4, len(labels) + 0.6)
        elif len(observed) == 1 and observed.dtype.kind == "i":
            _draw_one_count(axis, literal(name), observed[0], replicates[:, 0])
        elif len(observed) < _FEW_OBSERVATIONS:
            _draw_each(axis, literal(name), observed, replicates)
        elif observed.dtype.kind == "i" and np.ptp(observed) < _MOST_BARS:
            _draw_frequencies(axis, literal(name), observed, replicates)
        else:
            _draw_distributions(axis, literal(name), observed, replicates)
    approximation = f" ({record.algorithm} approximation)" * record.is_approximate
    heading = f"{kind.capitalize()} predictive check{approximation}"
    return finish(figure, heading, axes[0].get_legend_handles_labels()[0])


def _draw_one_count(axis: Axes, name: str, observed: int, replicates: NDArray[Any]) -> None:
    width = np.ptp(replicates) // _MOST_BARS + 1
    edges = np.arange(replicates.min(), replicates.max() + width + 1, width) - 0.5
    axis.hist(replicates, list(edges), density=True, rwidth=0.85, color=SKY, label="replicates")
    axis.axvline(observed, color="black", label="observed")
    axis.set(xlabel=name, ylabel="Probability")
    axis.locator_params(axis="x", integer=True)


def _draw_each(axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any]) -> None:
    places = np.arange(1, len(observed) + 1)
    for ends, width, label in (((0.05, 0.95), 1.5, "90%"), ((0.25, 0.75), 5, "50%")):
        low, high = np.quantile(replicates, ends, axis=0)
        axis.vlines(places, low, high, color=SKY, linewidth=width, label=f"{label} of replicates")
    axis.plot(places, observed, "o", color="black", label="observed")
    axis.set(xlabel="Observation", ylabel=name, xticks=places, xlim=(0.4, len(places) + 0.6))
    if np.abs(axis.get_ylim()).max() > 1000 * np.abs(observed).max() > 0:  # a very vague prior
        axis.set_yscale("symlog", linthresh=np.abs(observed).max())


def _draw_frequencies(
    axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any], last: int = 0
) -> None:
    levels = np.arange(
        min(observed.min(), max(replicates.min(), 0)), (last or observed.max() + 2) + 1
    )
    levels = levels[-2 * _MOST_BARS :]
    levels = levels[levels <= max(observed.max(), replicates.max())]
    counts = np.array([np.sum(replicates == level, axis=1) for level in levels])
    low, middle, high = np.quantile(counts, [0.05, 0.5, 0.95], axis=1)
    axis.bar(levels, [np.sum(observed == level) for level in levels], color="0.8", label="observed")
    spans = [middle - low, high - middle]
    axis.errorbar(levels, middle, spans, fmt="o", color=BLUE, ms=4, label="90% of replicates")
    axis.set(xlabel=name, ylabel="Number of observations")
    axis.locator_params(integer=True)


def _draw_distributions(
    axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any]
) -> None:
    """Cumulative curves need no smoothing, which would blur bounds, ties and wide counts."""
    ranks = np.linspace(0, len(observed), min(len(observed), 500) + 1).round().astype(int)
    shares, places = ranks / len(observed), np.maximum(ranks - 1, 0)
    some = replicates[:: max(len(replicates) // _REPLICATES_DRAWN, 1)]
    curves = np.sort(some, axis=1)[:, places].T
    axis.plot(curves, shares, color=SKY, alpha=0.4, linewidth=0.7, drawstyle="steps-post")
    axis.plot([], [], color=SKY, label=f"{len(some)} replicated data sets")
    own = np.sort(observed)[places]
    axis.plot(own, shares, color="black", drawstyle="steps-post", label="observed")
    axis.set(xlabel=name, ylabel="Share at or below")


def plot_prior_and_posterior(prior: Scalars, posterior: Scalars, heading: str) -> Figure:
    """The likelihood of one parameter among several is its posterior over its prior."""

    def draw(axis: Axes, name: str, position: int) -> None:
        after, before = posterior.values[..., position], prior.values[..., position]
        axis.set(xlabel=name, ylabel="Density")
        if is_discrete(after) or is_discrete(before):
            for values, color, label in ((before, GREY, "Prior"), (after, BLUE, "Posterior")):
                axis.hist(values.ravel(), 30, density=True, histtype="step", ec=color, label=label)
            return
        _draw_update(axis, before, after)

    figure = grid_of(posterior.names, draw)
    keys = {
        label: key
        for axis in figure.axes
        for key, label in zip(*axis.get_legend_handles_labels(), strict=True)
    }
    return finish(figure, heading, list(keys.values()))


def _draw_update(axis: Axes, before: NDArray[Any], after: NDArray[Any]) -> None:
    grid, height = density(after)
    margin = np.ptp(grid) / 2
    left = max(grid[0] - margin, min(np.nanmin(before), grid[0]))
    right = min(grid[-1] + margin, max(np.nanmax(before), grid[-1]))
    # A kernel fitted to all of a long-tailed prior is too wide to resolve the part on view.
    near = before[(before >= left) & (before <= right)]
    if len(near) < _FEWEST_PRIOR_DRAWS:
        wide_grid, wide_height = density(before)
    else:
        wide_grid, wide_height = density(near)
        wide_height = wide_height * len(near) / before.size
    axis.plot(wide_grid, wide_height, color=GREY, linestyle=":", label="Prior")
    prior_height = np.interp(grid, wide_grid, wide_height, left=0, right=0)
    known = prior_height > 0.05 * wide_height.max()  # elsewhere the ratio is mostly noise
    if np.sum(height[known]) > 0.9 * np.sum(height):
        ratio = height[known] / prior_height[known]
        ratio /= np.trapezoid(ratio, grid[known])
        # Broader than the posterior's line, which often lies right on top of it.
        axis.plot(grid[known], ratio, "--", color=ORANGE, lw=3, label="Likelihood (rescaled)")
    axis.plot(grid, height, color=BLUE, label="Posterior")
    axis.set(xlim=(left, right), ylim=(0, min(axis.get_ylim()[1], 2 * height.max())))
    axis.locator_params(axis="x", nbins=5)


def plot_rank_differences(
    names: list[str], grid: NDArray[Any], differences: NDArray[Any], band: NDArray[Any]
) -> Figure:
    def draw(axis: Axes, name: str, position: int) -> None:
        axis.fill_between(grid, *band, color="0.87", linewidth=0, label="expected if calibrated")
        axis.plot(grid, differences[position], color=BLUE, label="found")
        axis.set(title=name, xlabel="Rank of the true value", ylabel="ECDF minus uniform")

    figure = grid_of(names, draw)
    keys = figure.axes[0].get_legend_handles_labels()[0]
    return finish(figure, "Simulation-based calibration", keys)
