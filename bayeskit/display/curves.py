"""Named curves on one axis."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from bayeskit.display.figures import COLORS, YELLOW, literal, panels
from bayeskit.display.tails import mark_sides

# Five styles against seven colours: a pairing repeats only after 35 curves.
_STYLES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_COLORS = [color for color in COLORS if color != YELLOW]  # a thin yellow line fades on white
_VISIBLE = 0.001  # of a curve's peak


def plot_curves(
    x: ArrayLike, curves: Mapping[str, ArrayLike], *, xlabel: str, ylabel: str = "Density"
) -> Figure:
    """Draw named curves on one axis, told apart by both colour and line style.

    Parameters
    ----------
    x
        The grid that all curves share.
    curves
        Each curve's name in the legend, and its height at every `x`.
    xlabel, ylabel
        Axis labels.

    Returns
    -------
    matplotlib.figure.Figure
        The legend stands above the axis, where it cannot cover a curve.

    Examples
    --------
    >>> curves = {"Flat": [1, 1, 1], "Rising": [0, 1, 2]}
    >>> figure = bk.plot_curves([0, 0.5, 1], curves, xlabel="Rate")
    """
    figure, (axis,) = panels()
    lines = [
        axis.plot(x, heights, color=color, linestyle=style, linewidth=1.8, label=literal(name))[0]
        for (name, heights), color, style in zip(curves.items(), cycle(_COLORS), cycle(_STYLES))
    ]
    axis.set(xlabel=literal(xlabel), ylabel=literal(ylabel))
    axis.margins(x=0)
    if axis.dataLim.ymin >= 0:
        axis.set_ylim(bottom=0)
    axis.legend(
        handles=lines,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2 if len(lines) == 4 else 3,
        frameon=False,
        handlelength=2.6,
    )
    return figure


def plot_cut_curves(
    x: NDArray[Any], curves: Mapping[str, NDArray[Any]], xlabel: str, is_cut: tuple[bool, bool]
) -> Figure:
    """Draw densities that are known only on the grid, whose ends are bounds unless `is_cut`."""
    figure = plot_curves(x, curves, xlabel=xlabel, ylabel="Density, of area 1 as drawn")
    sides: list[list[str]] = [[], []]
    for notes, end, goes_on in zip(sides, (0, -1), is_cut, strict=True):
        for name, heights in curves.items():
            if goes_on and heights[end] > _VISIBLE * heights.max():
                notes.append(f"{name.split()[0].lower()} goes on")
    mark_sides(figure.axes[0], *sides)
    return figure
