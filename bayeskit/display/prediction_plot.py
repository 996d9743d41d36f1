"""Bands of predictions over the observed points."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from bayeskit.display.figures import COLORS, literal
from bayeskit.display.plots import MAX_PANELS, finish, grid_of
from bayeskit.errors import listing
from bayeskit.posterior.summary import percent

_MOST_TICKS = 35


def plot_bands(
    table: pd.DataFrame,
    x: str,
    by: list[str],
    observed: pd.DataFrame | None,
    prob: float,
    ylabel: str,
    note: str,
) -> Figure:
    """`table` has the inputs, and then the five columns of a prediction's summary."""
    groups = list(table.groupby(by, sort=False)) if by else [((), table)]
    shown = groups[:MAX_PANELS]
    others = table.columns[:-5].drop([x, *by])
    varying = [name for name in others if any(rows[name].nunique() > 1 for _, rows in shown)]

    def draw(axis: Axes, title: str, position: int) -> None:
        key, group = shown[position]
        _draw(axis, group, x, prob, may_join=not varying)
        if observed is not None:
            points = observed[(observed[by].astype(str) == list(map(str, key))).all(axis=1)]
            places = points[x]
            if group[x].dtype.kind != "f":
                places = places.astype(str).map(
                    {name: n for n, name in enumerate(_levels(group, x))}
                )
            axis.plot(places, points[ylabel], "o", color="black", ms=3, label="observed")
        axis.set(xlabel=literal(x), title=title)
        if (cell := axis.get_subplotspec()) and cell.is_first_col():
            axis.set_ylabel(literal(ylabel))

    titles = [
        "\n".join(f"{n} {value}" for n, value in zip(by, key, strict=True)) for key, _ in shown
    ]
    figure = grid_of(titles, draw, sharey=True)
    notes = [note]
    if len(shown) < len(groups):
        notes.append(f"the first {len(shown)} of {len(groups)}")
    if varying:
        notes.append(f"the cases also differ in {listing(varying, 4)}")
    unbounded = np.sum(~np.isfinite(table[["lower", "upper"]].to_numpy(float)).all(axis=1))
    if unbounded:
        notes.append(f"{unbounded:,} intervals are not finite, and not drawn")
    keys = figure.axes[0].get_legend_handles_labels()[0]
    return finish(figure, "; ".join(filter(None, notes)), keys)


def _levels(table: pd.DataFrame, x: str) -> list[str]:
    """The values of an input that is a label or a code, in their order along the axis."""
    return list(table[x].astype(str).unique())


def _draw(axis: Axes, table: pd.DataFrame, x: str, prob: float, *, may_join: bool) -> None:
    quantities = list(table.groupby("quantity", sort=False))
    for position, (quantity, rows) in enumerate(quantities):
        color = COLORS[position % len(COLORS)]
        name = f"{str(quantity).replace('_', ' ')}, {percent(prob)}"
        if may_join and rows[x].dtype.kind == "f" and rows[x].is_unique and len(rows) > 1:
            rows = rows.sort_values(x)
            band = rows[x], rows["lower"], rows["upper"]
            # Opaque tints match the legend; the edges show through a band that lies on top.
            tint = tuple(0.6 + 0.4 * np.array(to_rgb(color)))
            axis.fill_between(*band, color=tint, zorder=-position, linewidth=0, label=name)
            axis.plot(band[0], np.column_stack(band[1:]), color=color, linewidth=0.4, zorder=1)
            if not position:
                axis.plot(rows[x], rows["mean"], color=color, linewidth=1.2)
            continue
        if rows[x].dtype.kind == "f":
            places = rows[x].to_numpy()
        else:
            levels = _levels(table, x)
            shift = 0.6 / len(quantities) * (position - (len(quantities) - 1) / 2)
            places = pd.Index(levels).get_indexer(pd.Index(rows[x].astype(str))) + shift
            step = len(levels) // _MOST_TICKS + 1
            is_crowded = len(levels) * max(map(len, levels)) > 9 * axis.bbox.width / axis.figure.dpi
            ticks = range(0, len(levels), step)
            axis.set_xticks(ticks, map(literal, levels[::step]), rotation=90 if is_crowded else 0)
        axis.vlines(places, rows["lower"], rows["upper"], color=color, label=name, zorder=-position)
        axis.plot(places, rows["mean"], "sD^v"[position % 4], color=color, markersize=4)
