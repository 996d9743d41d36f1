"""Each quantity against each other, with the divergent draws marked."""

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from bayeskit.display.figures import BLUE, RED, SKY, literal, panels
from bayeskit.display.plots import choose, finish
from bayeskit.display.scales import is_scale
from bayeskit.errors import OptionError
from bayeskit.posterior.draws import Names
from bayeskit.posterior.result import Result

_BY_DEFAULT, _MOST = 4, 10
_MOST_POINTS = 8000


def plot_pairs(result: Result, parameters: Names) -> Figure:
    (names, values), heading = choose(result, parameters, _BY_DEFAULT)
    count = len(names)
    if not 2 <= count <= _MOST:
        raise OptionError(
            f"A pairs plot holds 2 to {_MOST} quantities, not {count:,}. Name some, such as "
            "['tau', 'theta[1]']."
        )
    pooled = values.reshape(-1, count)
    divergent = np.broadcast_to(result.sampler.get("divergent__", False), values.shape[:2]).ravel()
    others = np.flatnonzero(~divergent)[:: len(pooled) // _MOST_POINTS + 1]
    are_logged = [is_scale(result, name, own) for name, own in zip(names, pooled.T, strict=True)]
    titles = [
        literal(n) + (" (log axis)" if own else "")
        for n, own in zip(names, are_logged, strict=True)
    ]
    side = max(4.8, 1.45 * count + 0.8)
    figure, axes = panels(count, count, size=(side, side + 0.3), sharex="col")
    for position, axis in enumerate(axes):
        row, column = divmod(position, count)
        x, y = pooled[:, column], pooled[:, row]
        if column > row:
            axis.remove()
            continue
        if are_logged[column]:
            axis.set_xscale("log")
        if column == row:
            finite = x[np.isfinite(x)]
            edges = np.histogram_bin_edges(np.log(finite) if are_logged[row] else finite, 30)
            axis.hist(finite, list(np.exp(edges) if are_logged[row] else edges), color=SKY)
            axis.set_yticks([])
            axis.spines["left"].set_visible(False)
        else:
            axis.plot(
                x[others], y[others], ".", color=BLUE, ms=2.5, mew=0, alpha=0.3, rasterized=True
            )
            axis.plot(x[divergent], y[divergent], "x", color=RED, ms=4, label="divergent")
            axis.set_yscale("log" if are_logged[row] else "linear")
            _ticks(axis.yaxis, y, are_logged[row])
            axis.tick_params(labelleft=not column)
            axis.set_ylabel("" if column else titles[row])
        if row == count - 1:
            _ticks(axis.xaxis, x, are_logged[column])
            axis.set_xlabel(titles[column])
    figure.align_labels()
    label = f"divergent ({divergent.sum():,} of {len(pooled):,} draws)"
    keys = [Line2D([], [], color=RED, marker="x", linestyle="", label=label)]
    return finish(figure, heading, keys if divergent.any() else [])


def _ticks(axis: Axis, values: NDArray[np.float64], is_logged: bool) -> None:
    """Few and plain, also where a log axis spans less than a power of ten."""
    if is_logged and values.max() > 4 * values.min():
        ratio = values.max() / values.min()
        steps = (1,) if ratio > 100 else (1, 3) if ratio > 15 else (1, 2, 5)
        axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=4))
    else:
        axis.set_major_locator(ticker.MaxNLocator(3))
    if is_logged:
        axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axis.set_minor_locator(ticker.NullLocator())
