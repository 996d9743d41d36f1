"""Label the points of a scatter plot so that no label covers another, or a point."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation

from bayeskit.closed_forms.arguments import Floats
from bayeskit.display.figures import GREY, literal

# Spots lie on rings around a point. Lengths and costs are in typographic points.
_ANGLE, _GAP = (
    grid.ravel() for grid in np.meshgrid(np.radians(np.arange(0, 360, 10)), np.arange(5.0, 130, 6))
)
_DIRECTION = np.column_stack([np.cos(_ANGLE), np.sin(_ANGLE)])
_ON_GUIDE, _MOVED, _PAST_POINT, _STRUCK, _HIDDEN = 40, 25, 25, 400, 10_000
_SWEEPS, _LONGEST = 5, 24


@dataclass
class _Label:
    """One label's half-size, and its centre, leader and fixed cost at every spot."""

    text: Annotation
    half: Floats
    centres: Floats
    leaders: Floats  # each as its midpoint and the step from there to an end
    costs: Floats


def label_points(
    axis: Axes, labels: Mapping[int, object], points: Floats, guides: Floats, spots: dict[int, int]
) -> list[Annotation]:
    """Give each label a free spot near its point, or leave it out if there is none.

    `labels` is keyed by row of `points`. `guides` are points along lines that are better left
    uncovered. `spots` remembers the choices, so that labels hold still in an animation.
    The figure's layout must be final.
    """
    scale = 72 / axis.figure.dpi
    places, guides = (axis.transData.transform(xy) * scale for xy in (points, guides))
    corners = axis.bbox.get_points() * scale
    taken = np.unique(np.round(places), axis=0)
    options = {}
    for row, label in labels.items():
        text = axis.annotate(
            _shorten(label), tuple(points[row]), xytext=(0, 0), textcoords="offset points",
            fontsize=7.5, ha="center", va="center",
        )  # fmt: skip
        half = np.array(text.get_window_extent().size) * scale / 2 + (1.5, 0.75)
        step = _DIRECTION * _GAP[:, None] / 2
        leaders = np.stack([places[row] + step, step], axis=1)
        outward = _DIRECTION / np.abs(_DIRECTION).max(axis=1, keepdims=True)
        centres = places[row] + 2 * step + half * outward
        inside = np.all((centres - half > corners[0]) & (centres + half < corners[1]), axis=1)
        costs = _GAP + _ON_GUIDE * _overlap(centres, guides, half).any(axis=1)
        costs += _HIDDEN * (~inside | _overlap(centres, taken, half + 3).any(axis=1))
        costs += _PAST_POINT * _strikes(leaders[:, None], taken, np.full(2, 2.5)).sum(axis=1).clip(
            0, 5
        )
        if row in spots:
            costs[spots[row]] -= _MOVED
        options[row] = _Label(text, half, centres, leaders, costs)

    chosen: dict[int, int] = {}
    for row in [*options] * _SWEEPS:  # each in turn takes its best spot, given all the others
        chosen.pop(row, None)
        chosen[row] = int(np.argmin(_costs(options[row], options, chosen)))

    artists = []
    for row, option in options.items():
        spot = chosen.pop(row)
        if _costs(option, options, chosen)[spot] >= _HIDDEN - _MOVED:
            option.text.remove()
            continue
        chosen[row] = spots[row] = spot
        option.text.set_position(tuple(option.centres[spot] - places[row]))
        leader = axis.annotate(
            "", tuple(points[row]), xytext=tuple(2 * option.leaders[spot, 1]),
            textcoords="offset points", zorder=1,
            arrowprops={"arrowstyle": "-", "color": GREY, "lw": 0.5, "shrinkA": 0, "shrinkB": 0},
        )  # fmt: skip
        artists += [option.text, leader]
    return artists


def _costs(label: _Label, options: Mapping[int, _Label], chosen: Mapping[int, int]) -> Any:
    """What each spot costs `label`, with the other labels where they are."""
    if not chosen:
        return label.costs
    centres = np.array([options[row].centres[spot] for row, spot in chosen.items()])
    leaders = np.array([options[row].leaders[spot] for row, spot in chosen.items()])
    halves = np.array([options[row].half for row in chosen])
    hidden = _overlap(label.centres, centres, label.half + halves).sum(axis=1)
    struck = _strikes(label.leaders[:, None], centres, halves).sum(axis=1)
    struck += _strikes(leaders, label.centres[:, None], label.half).sum(axis=1)
    return label.costs + _HIDDEN * hidden + _STRUCK * struck


def _overlap(centres: Floats, others: Floats, reach: Floats) -> Any:
    """Whether each of `centres` (rows) is within `reach` of each of `others` on both axes."""
    across, up = (np.abs(centres[:, None, i] - others[:, i]) < reach[..., i] for i in (0, 1))
    return across & up


def _strikes(leaders: Floats, centres: Floats, halves: Floats) -> Any:
    """Whether leaders pass through boxes: they do unless some axis separates the two."""
    dx, dy = (leaders[..., 0, i] - centres[..., i] for i in (0, 1))
    x, y, wide, high = leaders[..., 1, 0], leaders[..., 1, 1], halves[..., 0], halves[..., 1]
    near = (np.abs(dx) < wide + np.abs(x)) & (np.abs(dy) < high + np.abs(y))
    return near & (np.abs(dx * y - dy * x) < wide * np.abs(y) + high * np.abs(x))


def _shorten(label: object) -> str:
    text = ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)
    return literal(text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…")
