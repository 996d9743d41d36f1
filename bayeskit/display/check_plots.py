"""Figures that check a model: replicates against data, prior against posterior, calibration."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bayeskit.display.figures import BLUE, GREY, ORANGE, SKY, literal
from bayeskit.display.plots import MAX_PANELS, finish, grid_of, histogram
from bayeskit.display.tails import bulk_of, format_share, mark_draws_outside, mark_sides
from bayeskit.errors import DataError, OptionError
from bayeskit.posterior.draws import Scalars
from bayeskit.posterior.result import Record
from bayeskit.posterior.statistics import without_rounding
from bayeskit.posterior.summary import density, is_discrete

Statistic = tuple[str, Callable[[Any], Any]]  # its name and its function

_FEW_OBSERVATIONS = 15
_REPLICATES_DRAWN = 50
_MOST_BARS = 40
_SPARE_BARS = 5  # on either side of the observed counts; the outermost gathers all beyond it
_FEWEST_PRIOR_DRAWS = 200


class Panel(NamedTuple):
    """Observed values, their (draw, observation) replicates and, if they are codes, their labels.

    `censoring` is 1 where the true value is above the observed one, and -1 where it is below.
    """

    name: str
    title: str
    observed: NDArray[Any]
    replicates: NDArray[Any]
    labels: list[str]
    censoring: NDArray[Any]


def plot_replicates(
    all_panels: list[Panel], kind: str, record: Record, statistic: Statistic | None
) -> Figure:
    """One panel for each outcome, or for each of its groups. Of many, the largest are shown."""
    heading = f"{kind.capitalize()} predictive check"
    if record.is_approximate:
        heading += f" ({record.algorithm} approximation)"
    largest = np.argsort([-len(own.observed) for own in all_panels], kind="stable")[:MAX_PANELS]
    shown = [all_panels[position] for position in sorted(largest)]
    if len(shown) < len(all_panels):
        heading += f": the {len(shown)} largest of {len(all_panels):,} groups"
    for name in dict.fromkeys(own.name for own in all_panels):
        values = np.concatenate([own.observed for own in all_panels if own.name == name])
        if missing := np.isnan(values).sum():
            heading += f"\n{missing:,} of {values.size:,} values of {literal(name)} are missing"
            heading += ", and left out"
    sizes = [int(np.sum(~np.isnan(own.observed))) for own in shown]

    def draw(axis: Axes, title: str, position: int) -> None:
        if statistic:
            _draw_statistic(axis, shown[position], *statistic)
        else:
            _draw_outcome(axis, shown[position], max(sizes) if title else sizes[position])
        axis.set_title(title, fontsize="medium")

    figure = grid_of([own.title for own in shown], draw)
    return finish(figure, heading, _keys(figure))


def _keys(figure: Figure) -> list[Any]:
    pairs = (zip(*axis.get_legend_handles_labels(), strict=True) for axis in figure.axes)
    return list({label: key for own in pairs for key, label in own}.values())


def _draw_statistic(axis: Axes, panel: Panel, name: str, function: Callable[[Any], Any]) -> None:
    is_present = ~np.isnan(panel.observed)
    observed = function(panel.observed[is_present])
    if np.ndim(observed):
        raise OptionError("stat must take the values of one data set and return one number.")
    values = np.array([function(own) for own in panel.replicates[:, is_present]])
    span = bulk_of(values, keeping=observed)
    axis.stairs(*histogram(values, span, 30), fill=True, color=SKY, label="replicates")
    axis.axvline(observed, color="black", label="observed")
    share = np.mean(values > observed) + np.mean(values == observed) / 2
    axis.set(xlabel=literal(f"{name} of {panel.name} (p = {share:.2f})"), yticks=[])
    axis.spines["left"].set_visible(False)
    axis.locator_params(axis="x", nbins=5)
    mark_draws_outside(axis, span, {"replicates": values})


def _draw_outcome(axis: Axes, outcome: Panel, count: int) -> None:
    """In a form that suits the outcome, and `count` observations."""
    name, labels = literal(outcome.name), outcome.labels
    observed = outcome.observed.ravel()
    replicates = outcome.replicates.reshape(len(outcome.replicates), -1)
    present = np.flatnonzero(~np.isnan(observed))
    if not present.size:
        raise DataError(f"{outcome.name} has no observed value to compare the replicates with.")
    if present.size < observed.size:
        observed, replicates = observed[present], replicates[:, present]
    are_counts = observed.dtype.kind == "i" and np.array_equal(replicates, np.round(replicates))
    if outcome.censoring.any():
        _draw_distributions(axis, name, observed, replicates, outcome.censoring[present])
    elif 0 < len(labels) < _MOST_BARS:
        _draw_categories(axis, name, observed, replicates, labels)
    elif count == 1 and are_counts:
        _draw_one_count(axis, name, observed[0], replicates[:, 0].astype(int))
    elif count < _FEW_OBSERVATIONS:
        _draw_each(axis, name, observed, replicates, numbers=present + 1)
    elif are_counts and np.ptp(observed) < _MOST_BARS:
        _draw_counts(axis, name, observed, replicates)
    else:
        _draw_distributions(axis, name, observed, replicates, outcome.censoring[present])


def _draw_one_count(axis: Axes, name: str, observed: int, replicates: NDArray[Any]) -> None:
    span = bulk_of(replicates, keeping=observed)
    heights, edges = histogram(replicates, span, _MOST_BARS)
    width = edges[1] - edges[0]
    axis.bar(edges[:-1] + width / 2, heights, 0.85 * width, color=SKY, label="replicates")
    axis.axvline(observed, color="black", label="observed")
    axis.set(xlabel=name, ylabel="Probability")
    axis.locator_params(axis="x", integer=True)
    mark_draws_outside(axis, span, {"replicates": replicates})


def _draw_each(
    axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any], numbers: NDArray[Any]
) -> None:
    places = np.arange(1, len(observed) + 1)
    for ends, width, label in (((0.05, 0.95), 1.5, "90%"), ((0.25, 0.75), 5, "50%")):
        low, high = np.quantile(replicates, ends, axis=0)
        axis.vlines(places, low, high, color=SKY, linewidth=width, label=f"{label} of replicates")
    axis.plot(places, observed, "o", color="black", label="observed")
    axis.set(xlabel="Observation", ylabel=name, xlim=(0.4, len(places) + 0.6))
    axis.set_xticks(places, map(str, numbers))
    if np.abs(axis.get_ylim()).max() > 1000 * np.abs(observed).max() > 0:  # a very vague prior
        axis.set_yscale("symlog", linthresh=np.abs(observed).max())
    undefined = float(np.mean(~np.isfinite(replicates)))
    if undefined:
        mark_sides(axis, [], [], [f"{format_share(undefined)} of replicates not finite"])


def _draw_categories(
    axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any], labels: list[str]
) -> None:
    codes = np.arange(1, len(labels) + 1)
    _draw_frequencies(axis, name, observed, replicates, codes)
    is_crowded = sum(map(len, labels)) > 40
    axis.set_xticks(codes, map(literal, labels), rotation=90 if is_crowded else 0)
    axis.set_xlim(0.4, len(labels) + 0.6)
    mark_draws_outside(axis, (1, len(labels)), {"replicates": replicates})


def _draw_counts(axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any]) -> None:
    lowest = int(min(observed.min(), replicates.min()))
    highest = int(max(observed.max(), replicates.max()))
    first = max(lowest, observed.min() - _SPARE_BARS)
    last = min(highest, observed.max() + _SPARE_BARS)
    levels = np.arange(first, last + 1)
    _draw_frequencies(axis, name, observed, replicates.clip(first, last), levels)
    step = len(levels) // 12 + 1
    ticks = {level: str(level) for level in [*levels[:-step:step], last]}
    left, right = [], []
    if lowest < first:
        ticks[first] = f"\N{LESS-THAN OR EQUAL TO}{first}"
        share = format_share(float(np.mean(replicates <= first)))
        left.append(f"{share} of replicates, down to {lowest:,}")
    if highest > last:
        ticks[last] = f"\N{GREATER-THAN OR EQUAL TO}{last}"
        share = format_share(float(np.mean(replicates >= last)))
        right.append(f"{share} of replicates, up to {highest:,}")
    axis.set_xticks(list(ticks), list(ticks.values()))
    mark_sides(axis, left, right)


def _draw_frequencies(
    axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any], levels: NDArray[Any]
) -> None:
    counts = np.array([np.sum(replicates == level, axis=1) for level in levels])
    low, middle, high = np.quantile(counts, [0.05, 0.5, 0.95], axis=1)
    axis.bar(levels, [np.sum(observed == level) for level in levels], color="0.8", label="observed")
    spans = [middle - low, high - middle]
    axis.errorbar(levels, middle, spans, fmt="o", color=BLUE, ms=4, label="90% of replicates")
    axis.set(xlabel=name, ylabel="Number of observations")
    axis.locator_params(axis="y", integer=True)


def _draw_distributions(
    axis: Axes, name: str, observed: NDArray[Any], replicates: NDArray[Any], censoring: NDArray[Any]
) -> None:
    """Cumulative curves need no smoothing, which would blur bounds, ties and wide counts."""
    ranks = np.linspace(0, len(observed), min(len(observed), 500) + 1).round().astype(int)
    shares, places = ranks / len(observed), np.maximum(ranks - 1, 0)
    some = replicates[:: max(len(replicates) // _REPLICATES_DRAWN, 1)]
    curves = np.sort(some, axis=1)[:, places].T
    axis.plot(curves, shares, color=SKY, alpha=0.4, linewidth=0.7, drawstyle="steps-post")
    axis.plot([], [], color=SKY, label=f"{len(some)} replicated data sets")
    own, label = (np.sort(observed)[places], shares), "observed"
    if censoring.any():
        own, label = _kaplan_meier(observed, censoring), "observed, allowing for censoring"
    axis.plot(*own, color="black", drawstyle="steps-post", label=label)
    axis.set(xlabel=name, ylabel="Share at or below")
    start, stop = bulk_of(some, keeping=observed[np.isfinite(observed)])
    margin = (stop - start) / 30 or 1
    axis.set_xlim(start - margin, stop + margin)
    mark_draws_outside(axis, axis.get_xlim(), {"replicates": some, "observed": observed})


def _kaplan_meier(observed: NDArray[Any], censoring: NDArray[Any]) -> tuple[Any, Any]:
    """Values below a limit are taken at that limit, unless none is censored above."""
    from scipy import stats

    side = 1 if np.any(censoring > 0) else -1
    data = stats.CensoredData.right_censored(side * observed, censoring == side)
    found = stats.ecdf(data).cdf
    if side > 0:
        return np.append(found.quantiles[0], found.quantiles), np.append(0, found.probabilities)
    shares = 1 - np.append(0, found.probabilities[:-1])
    return -found.quantiles[::-1], shares[::-1]


def plot_prior_and_posterior(prior: Scalars, posterior: Scalars, heading: str) -> Figure:
    """The likelihood of one parameter among several is its posterior over its prior."""

    def draw(axis: Axes, name: str, position: int) -> None:
        after = posterior.values[..., position]
        before = without_rounding(prior.values[..., position])
        axis.set(xlabel=name, ylabel="Density")
        if is_discrete(after) or is_discrete(before):
            span = bulk_of(before, keeping=bulk_of(after))
            for values, color, label in ((before, GREY, "Prior"), (after, BLUE, "Posterior")):
                axis.stairs(*histogram(values, span, _MOST_BARS), color=color, label=label)
        else:
            _draw_update(axis, before, after)
            span = axis.get_xlim()
        mark_draws_outside(axis, span, {"prior": before, "posterior": after})

    figure = grid_of(posterior.names, draw)
    return finish(figure, heading, _keys(figure))


def _draw_update(axis: Axes, before: NDArray[Any], after: NDArray[Any]) -> None:
    start, stop = bulk_of(after)
    grid, height = density(after, (start, stop))
    # Make room for the prior, except on a side where the posterior's own tail is cut.
    margin = (stop - start) / 2
    left = start if np.any(after < start) else np.clip(np.nanmin(before), start - margin, start)
    right = stop if np.any(after > stop) else np.clip(np.nanmax(before), stop, stop + margin)
    # A kernel fitted to all of a long-tailed prior is too wide to resolve the part on view.
    is_resolved = np.sum((before >= left) & (before <= right)) >= _FEWEST_PRIOR_DRAWS
    wide_span = (left, right) if is_resolved else bulk_of(before, keeping=(left, right))
    wide_grid, wide_height = density(before, wide_span)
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
