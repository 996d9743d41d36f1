"""Figures of the draws."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from bayeskit.display.figures import BLUE, COLORS, RED, literal, panels
from bayeskit.display.tails import Span, bulk_of, mark_draws_outside, mark_sides
from bayeskit.errors import OptionError
from bayeskit.posterior.draws import Draws, Names, Scalars
from bayeskit.posterior.result import Result
from bayeskit.posterior.statistics import without_rounding
from bayeskit.posterior.summary import density, is_discrete, percent
from bayeskit.settings import tails

MAX_PANELS = 12
MAX_INTERVALS = 40
_MOST_ASKED_FOR = 200
_MOST_INTERVALS = 600
_ROWS_IN_COLUMN = 50
_INTERVAL_STYLES = (("black", 1.2), (RED, 4))  # the wider interval first


def choose(
    result: Result, parameters: Names, most: int, limit: int = _MOST_ASKED_FOR
) -> tuple[Scalars, str]:
    """What to draw, and a heading for what a reader must know about it."""
    notes = [result.caveat] if result.caveat else []
    if parameters is None:
        parameters, total = _first_of_each(result.draws, result.plotted, most)
        if total > most:
            notes.append(f"{len(parameters)} of {total:,} quantities; choose with parameters=[...]")
    scalars = result.draws.select(parameters)
    if not 0 < len(scalars.names) <= limit:
        raise OptionError(
            f"A figure holds 1 to {limit} quantities, not {len(scalars.names):,}. Name "
            "some, such as parameters=['theta[1]', 'theta[2]']."
        )
    values = without_rounding(scalars.values.transpose(2, 0, 1)).transpose(1, 2, 0)
    return Scalars(scalars.names, values), "; ".join(notes)


def _first_of_each(draws: Draws, variables: list[str], most: int) -> tuple[list[str], int]:
    """Take from the variables in turn, so that a long one does not push the others out."""
    names = [draws.names(variable) for variable in variables]
    turns = sorted((n, v) for v, own in enumerate(names) for n in range(min(len(own), most)))
    return [names[v][n] for n, v in sorted(turns[:most], key=lambda t: t[1])], sum(map(len, names))


def finish(figure: Figure, heading: str, legend: Sequence[Artist]) -> Figure:
    if heading:
        figure.suptitle(heading, fontsize="medium")
    if legend:
        columns = min(len(legend), 4 if figure.get_figwidth() < 8 else 6)
        figure.legend(handles=legend, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def _chain_legend(scalars: Scalars) -> list[Line2D]:
    chains = len(scalars.values)
    keys = [Line2D([], [], color=color, label=f"chain {n}") for n, color in enumerate(COLORS, 1)]
    return keys[:chains] if 1 < chains <= len(keys) else []


def _grid(scalars: Scalars, draw: Callable[[Axes, str, NDArray[Any]], None]) -> Figure:
    return grid_of(scalars.names, lambda axis, name, at: draw(axis, name, scalars.values[..., at]))


def grid_of(names: list[str], draw: Callable[[Axes, str, int], None], **options: Any) -> Figure:
    """A panel for each name. `draw` gets its axes, its name as safe text, and its position."""
    count = len(names)
    columns = 2 if count == 4 else 4 if count in (7, 8, 10, 11, 12) else min(count, 3)
    rows = math.ceil(count / columns)
    size = (6.4, 3.8) if count == 1 else (3.1 * columns, 2.1 * rows + 1.3)
    figure, axes = panels(rows, columns, size=size, **options)
    for position, name in enumerate(names):
        draw(axes[position], literal(name), position)
    for unused in axes[count:]:
        unused.remove()
    return figure


def _draw_trace(axis: Axes, name: str, values: NDArray[Any]) -> None:
    length = values.shape[1]
    width = np.clip(1000 / length, 0.1, 0.5)  # or the last of some long chains would hide the rest
    axis.plot(np.arange(1, length + 1), values.T, linewidth=width, alpha=0.75)
    axis.set(xlabel="Draw", ylabel=name)
    axis.margins(x=0)
    axis.locator_params(axis="x", nbins=4)
    if not np.isfinite(values).all():
        mark_sides(axis, [], [], [f"{np.sum(~np.isfinite(values)):,} draws not finite"])


def _draw_density(axis: Axes, name: str, values: NDArray[Any]) -> None:
    values = values.ravel()
    if is_discrete(values):
        levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        axis.vlines(levels, 0, counts / len(values), color=BLUE, linewidth=3)
        axis.set(xlabel=name, ylabel="Probability")
        axis.locator_params(axis="x", integer=True)
        span = -sys.float_info.max, sys.float_info.max
    else:
        span = bulk_of(values)
        grid, height = density(values, span)
        axis.fill_between(grid, height, color=BLUE, alpha=0.2, linewidth=0)
        axis.plot(grid, height, color=BLUE)
        axis.set(xlabel=name, ylabel="Density")
    axis.set_ylim(bottom=0)
    axis.locator_params(axis="x", nbins=5)
    mark_draws_outside(axis, span, {"draws": values})


def histogram(values: NDArray[Any], span: Span, bins: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Heights and edges over `span`. The area is the share of the values that lie within it."""
    start, stop = span
    if values.dtype.kind == "i":  # each bar must hold equally many whole numbers
        width = (stop - start) // bins + 1
        edges = np.arange(start, stop + width + 1, width)[: int((stop - start) // width) + 2] - 0.5
    else:
        edges = np.histogram_bin_edges([start, stop], bins)
    counts, _ = np.histogram(values[(values >= start) & (values <= stop)], edges)
    return counts / values.size / np.diff(edges), edges


def plot_trace(result: Result, parameters: Names) -> Figure:
    scalars, heading = choose(result, parameters, MAX_PANELS)
    return finish(_grid(scalars, _draw_trace), heading, _chain_legend(scalars))


def plot_density(result: Result, parameters: Names) -> Figure:
    scalars, heading = choose(result, parameters, MAX_PANELS)
    return finish(_grid(scalars, _draw_density), heading, [])


def plot_histogram(result: Result, parameters: Names, bins: int) -> Figure:
    def draw(axis: Axes, name: str, values: NDArray[Any]) -> None:
        if is_discrete(values):
            _draw_density(axis, name, values)
        else:
            span = bulk_of(values)
            axis.stairs(*histogram(values, span, bins), linewidth=1.3)
            kind = "Prior" if result.is_prior else "Posterior"
            axis.set(xlabel=name, ylabel=f"{kind} density")
            mark_draws_outside(axis, span, {"draws": values})

    scalars, heading = choose(result, parameters, MAX_PANELS)
    return finish(_grid(scalars, draw), heading, [])


def plot_trace_density(result: Result, parameters: Names) -> Figure:
    scalars, heading = choose(result, parameters, MAX_PANELS // 2)
    rows = len(scalars.names)
    figure, axes = panels(rows, 2, size=(9, 2 * rows + 1.2), width_ratios=[3, 2])
    for position, name in enumerate(scalars.names):
        _draw_trace(axes[2 * position], literal(name), scalars.values[..., position])
        _draw_density(axes[2 * position + 1], literal(name), scalars.values[..., position])
    return finish(figure, heading, _chain_legend(scalars))


def plot_intervals(
    result: Result, parameters: Names, sort: bool, prob: float | Sequence[float]
) -> Figure:
    """Many rows go in columns side by side, on one scale."""
    probs = sorted(np.atleast_1d(prob).tolist(), reverse=True)
    if not 1 <= len(probs) <= len(_INTERVAL_STYLES):
        raise OptionError(f"prob is {prob!r}, but must be one probability or two, like (0.5, 0.9).")
    (names, values), heading = choose(result, parameters, MAX_INTERVALS, _MOST_INTERVALS)
    pooled = values.reshape(-1, len(names))
    means, ends = pooled.mean(axis=0), [np.quantile(pooled, tails(own), axis=0) for own in probs]
    order = np.argsort(-means, kind="stable") if sort else np.arange(len(names))
    columns = min(math.ceil(len(names) / _ROWS_IN_COLUMN), 4)
    rows, is_dense = math.ceil(len(names) / columns), len(names) > MAX_INTERVALS
    variables = {name.partition("[")[0] for name in names}
    title = variables.pop() if is_dense and len(variables) == 1 else ""
    shown = [
        (name.removeprefix(f"{title}[").removesuffix("]") if title else name)
        + ("" if is_finite else " (not finite)")
        for name, is_finite in zip(names, np.isfinite(pooled).all(axis=0), strict=True)
    ]
    room = max(map(len, shown)) * (0.06 if is_dense else 0.08)
    size = max(6.4, columns * (1.5 + room)), (0.135 if is_dense else 0.24) * rows + 1.5
    figure, axes = panels(1, columns, size=size, sharex=True)
    for column, axis in enumerate(axes):
        own = order[column * rows : (column + 1) * rows]
        places = np.arange(len(own))
        for share, (low, high), (color, width) in zip(probs, ends, _INTERVAL_STYLES, strict=False):
            style: dict[str, Any] = {"color": color, "linewidth": width * (0.7 if is_dense else 1)}
            axis.hlines(places, low[own], high[own], label=f"{percent(share)} interval", **style)
        axis.plot(means[own], places, "o", color="black", ms=3 if is_dense else 5, label="mean")
        axis.set_yticks(places, [literal(shown[n]) for n in own], fontsize=7 if is_dense else None)
        axis.set(xlabel=literal(title) or "Value", ylim=(rows - 0.4, -0.6))
        axis.grid(axis="x", color="0.9")
        axis.set_axisbelow(True)
    return finish(figure, heading, axes[0].get_legend_handles_labels()[0])
