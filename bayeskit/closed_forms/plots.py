"""Figures for conjugate updates, empirical Bayes and the unit square."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from bayeskit.closed_forms.point_labels import label_points
from bayeskit.display.curves import plot_curves
from bayeskit.display.figures import BLUE, GREEN, GREY, RED, literal, panels
from bayeskit.display.tails import format_share, mark_sides
from bayeskit.errors import OptionError

if TYPE_CHECKING:
    from bayeskit.closed_forms.conjugate import ConjugateUpdate
    from bayeskit.closed_forms.shrinkage import Shrinkage

_ALL_LABELLED, _FEW_LABELLED, _MOST_POINTS = 40, 10, 5000
_NARROWEST = 1e-15  # an sd over a mean: the precision of a float
_NOTABLE_TAIL = 0.002  # every axis must leave out some of an unbounded distribution


def plot_update(update: "ConjugateUpdate", prob: float) -> Figure:
    """Draw prior, rescaled likelihood and posterior, with the posterior's interval shaded."""
    inside = np.linspace(*update.interval(prob), 200)
    prior, likelihood, posterior = update.prior, update.likelihood, update.posterior
    if posterior.std() < _NARROWEST * abs(posterior.mean()):
        raise OptionError("The posterior is too narrow to draw: it is one number. Print it.")
    spans = [curve.ppf([1e-4, 1 - 1e-4]) for curve in (likelihood, posterior)]
    # Show the prior's bulk too, unless that would squeeze the posterior to a spike.
    reach = np.ptp(spans) / 2
    spans.append(np.clip(prior.ppf([0.001, 0.999]), np.min(spans) - reach, np.max(spans) + reach))
    spans.append(np.array([np.min(spans), np.max(spans)]))
    x = np.unique([np.linspace(start, stop, 300) for start, stop in spans])
    x = x[(x > prior.support()[0]) & (x < prior.support()[1])]
    curves = {
        "Prior": prior.pdf(x),
        "Likelihood (rescaled)": likelihood.pdf(x),
        "Posterior": posterior.pdf(x),
    }
    label = f"{update.parameter.capitalize()} (shaded: {100 * prob:g}% posterior interval)"
    figure = plot_curves(x, curves, xlabel=label)
    axis = figure.axes[0]
    color = axis.lines[-1].get_color()
    axis.fill_between(inside, posterior.pdf(inside), color=color, alpha=0.15, linewidth=0)
    # A density may be infinite at a bound, so the height comes from the curves' bulk.
    bulk = np.linspace(0.3, 0.7, 41)
    peak = max(curve.pdf(curve.ppf(bulk)).max() for curve in (likelihood, posterior))
    axis.set_ylim(0, 1.05 * min(max(heights.max() for heights in curves.values()), 1.6 * peak))
    shares = prior.cdf(x[0]), prior.sf(x[-1])
    left, right = ([f"{format_share(s)} of prior"] if s > _NOTABLE_TAIL else [] for s in shares)
    mark_sides(axis, left, right)
    return figure


class _ShrinkagePlot:
    """Axes that stay fixed while the groups are drawn at any strength of the prior."""

    def __init__(self, result: "Shrinkage") -> None:
        self.figure, (self.axis,) = panels(size=(7.2, 5.6))
        self.seen = result.groups["n"].to_numpy() > 0
        self.groups = result.groups[self.seen]
        self.observed = self.groups["observed"].to_numpy()
        self.spots: dict[int, int] = {}
        self.artists: list[Artist] = []

        centre = float(result.prior.mean())
        low, high = min(self.observed.min(), centre), max(self.observed.max(), centre)
        margin = 0.14 * (high - low) or 4 * float(result.prior.std())
        self.limits = low - margin, high + margin
        along = np.linspace(*self.limits, 150)
        self.guides = np.column_stack([np.tile(along, 2), np.append(along, [centre] * len(along))])
        name = f"Common {result.quantity}" if result.complete_pooling else "Prior mean"
        self.axis.axhline(centre, color=RED, linestyle="--", linewidth=1, label=name, zorder=1)
        self.axis.plot(along, along, ":", color=GREY, linewidth=1, label="No shrinkage", zorder=1)
        self.axis.set(
            xlim=self.limits,
            ylim=self.limits,
            xlabel=f"Observed {result.quantity}",
            ylabel="Posterior mean",
        )
        if result.quantity == "rate":  # the margin is room for labels, not for impossible rates
            for scale in (self.axis.xaxis, self.axis.yaxis):
                ticks = np.round(scale.get_majorticklocs(), 15)
                first, last = max(0, self.limits[0]), min(1, self.limits[1])
                scale.set_ticks(ticks[(ticks >= first) & (ticks <= last)])
        self.figure.legend(loc="outside lower center", ncols=2, frameon=False)

        self.crowded = len(self.groups) > _MOST_POINTS
        sizes = self.groups["n"]
        least, most = (1, len(sizes)) if self.crowded else (sizes.min(), sizes.max())
        self.norm = LogNorm(least, max(most, least + 1))
        bar = self.figure.colorbar(
            pyplot.cm.ScalarMappable(self.norm, "viridis"),
            ax=self.axis,
            label="Groups" if self.crowded else result.size_label,
            ticks=LogLocator(subs=(1, 2, 5) if most < 1000 * least else (1,))
            if most >= 10 * least
            else MaxNLocator(6, integer=True, min_n_ticks=1),
            format="{x:,.12g}",
            aspect=30,
        )
        bar.ax.yaxis.set_minor_locator(NullLocator())
        # Labels are placed by measuring the page, which must not shift afterwards.
        self._set_title(result)
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")

    def _set_title(self, result: "Shrinkage") -> None:
        strength = f"Prior strength \N{MULTIPLICATION SIGN} {result.strength:g}"
        self.axis.set_title("Complete pooling" if result.complete_pooling else strength)

    def draw(self, result: "Shrinkage") -> list[Artist]:
        """Replace the groups on the axes by those of `result`."""
        for artist in self.artists:
            artist.remove()
        self._set_title(result)
        x, y = self.observed, result.posterior.mean()[self.seen]
        if self.crowded:
            cells = self.axis.hexbin(
                x, y, gridsize=90, extent=self.limits * 2, mincnt=1, norm=self.norm,
                cmap="viridis", linewidths=0.2,
            )  # fmt: skip
            self.artists = [cells]
            return self.artists
        marks = self.axis.scatter(
            x, y, c=self.groups["n"], norm=self.norm, cmap="viridis",
            s=28 if len(x) <= 200 else 10, edgecolors="black", linewidths=0.3, zorder=2,
        )  # fmt: skip
        most_moved = np.argsort(-np.abs(y - x), kind="stable")
        rows = most_moved if len(x) <= _ALL_LABELLED else most_moved[:_FEW_LABELLED]
        labels = {int(row): self.groups.index[row] for row in rows}
        texts = label_points(self.axis, labels, np.column_stack([x, y]), self.guides, self.spots)
        self.artists = [marks, *texts]
        return self.artists


def plot_shrinkage(result: "Shrinkage") -> Figure:
    """Draw each group's posterior mean against its observed value."""
    plot = _ShrinkagePlot(result)
    plot.draw(result)
    return plot.figure


def animate_shrinkage(frames: Sequence["Shrinkage"]) -> FuncAnimation:
    """Play the shrinkage plots of one fit at several strengths."""
    plot = _ShrinkagePlot(frames[0])

    class PlaysInNotebook(FuncAnimation):
        def _repr_html_(self) -> str:
            player = self.to_jshtml()
            pyplot.close(plot.figure)  # or the last frame would be shown again, as a still
            return player

    return PlaysInNotebook(plot.figure, plot.draw, frames, interval=500)


def plot_unit_square(bands: Mapping[str, tuple[float, float]]) -> Figure:
    """Draw a band of x and a band of y in the unit square, with the area of each."""
    (first, (left, right)), (second, (bottom, top)) = bands.items()
    width, height = right - left, top - bottom
    figure, (axis,) = panels(size=(4.6, 4.8))
    for name, corner, across, up, color in (
        (first, (left, 0), width, 1, (BLUE, 0.5)),
        (second, (0, bottom), 1, height, (GREEN, 0.3)),
        (f"{first} and {second}", (left, bottom), width, height, ("#00475A", 0.9)),
    ):
        label = literal(f"P({name}) = {across * up:.4g}")
        axis.add_patch(Rectangle(corner, across, up, facecolor=color, label=label))
    axis.set(xlim=(0, 1), ylim=(0, 1), xlabel="x", ylabel="y", aspect="equal")
    axis.spines[:].set_visible(True)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9, columnspacing=1)
    return figure
