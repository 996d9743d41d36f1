"""Choose the range that an axis shows, and say on it what lies outside."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

Span = tuple[float, float]

_REACH = 5  # interquartile ranges beyond the quartiles: seven sds from the mean of a normal
_LONGEST_CUT = 0.05  # of the draws on each side, so that a second mode stays in view
_WORTH_CUTTING = 2  # tails are cut only if that widens the bulk by this factor
_LINE_HEIGHT = 0.04  # of a note, as a share of a single panel's height


def bulk_of(values: NDArray[Any], keeping: ArrayLike = ()) -> Span:
    """The range of the finite values, without tails that would squeeze the rest into one bar.

    The values in `keeping` are always within it.
    """
    finite = np.append(values[np.isfinite(values)], keeping)
    first, lower, upper, last = np.quantile(finite, [_LONGEST_CUT, 0.25, 0.75, 1 - _LONGEST_CUT])
    reach = _REACH * (upper - lower)
    ends = np.append([first, last, lower - reach, upper + reach], keeping)
    bulk = finite[(finite >= ends.min()) & (finite <= ends.max())]
    if reach == 0 or np.ptp(finite) < _WORTH_CUTTING * np.ptp(bulk):
        bulk = finite
    return float(bulk.min()), float(bulk.max())


def format_share(share: float) -> str:
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


def mark_draws_outside(axis: Axes, span: Span, draws: Mapping[str, NDArray[Any]]) -> None:
    """Give the share of each named set of draws on either side of `span`, and that of NaN."""

    def notes(is_outside: Callable[[NDArray[Any]], Any], ending: str = "") -> list[str]:
        shares = {name: float(np.mean(is_outside(values))) for name, values in draws.items()}
        return [f"{format_share(s)} of {name}{ending}" for name, s in shares.items() if s]

    left, right = notes(lambda values: values < span[0]), notes(lambda values: values > span[1])
    mark_sides(axis, left, right, notes(np.isnan, " NaN"))


def mark_sides(axis: Axes, left: list[str], right: list[str], other: Sequence[str] = ()) -> None:
    """Write notes just above the axis, where they cover nothing, with arrows to their side."""
    lines = {
        "left": [f"\N{LEFTWARDS ARROW} {note}" for note in left],
        "right": [*other, *(f"{note} \N{RIGHTWARDS ARROW}" for note in right)],
    }
    for corner, (side, notes) in enumerate(lines.items()):
        if notes:
            style: dict[str, Any] = {"ha": side, "va": "bottom", "fontsize": 7.5}
            axis.text(corner, 1.005, "\n".join(notes), transform=axis.transAxes, **style)
    axis.yaxis.get_offset_text().set_horizontalalignment("right")  # clear of the left note
    legend = axis.get_legend()
    if legend:  # it stands above the axis too
        legend.set_bbox_to_anchor((0.5, 1 + _LINE_HEIGHT * max(map(len, lines.values()))))
