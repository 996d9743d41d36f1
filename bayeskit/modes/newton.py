"""Climb from a point to a mode by Newton's method, or find out why there is none."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan.density import Array, Density
from bayeskit.errors import listing
from bayeskit.modes.coordinates import LINEAR, LOG, Coordinates
from bayeskit.modes.curvature import Curvature, curvature_at

SAME_HEIGHT = 1e-3  # log densities that are closer than this are equal
KINK_SHORTFALL = 0.05  # at a kink, about what a twentieth of an sd costs

_ARRIVED = 1e-4  # sds from the mode
_NEAR = 0.05  # sds from the mode: enough, where a kink or rounding allows no better
_NO_GAIN = 1e-9
_MAX_IDLE_ROUNDS = 12  # enough to stretch an axis by 1e20
_STEP_SIZES = 2.0 ** np.arange(-24, 9)

# On the log or logit scale, where a bound is infinitely far away.
_MAX_SD = 100  # the curvature vanishes towards a bound, so this much is added
_LOOSE_SD = 20  # with a larger sd the density is all but flat
_MAX_MOVE = 10
_AT_LIMIT = 60
_RUNAWAY = 100
_EXTREME = 15
_MAX_SCANS = 50


@dataclass(frozen=True)
class Summit:
    """Where a climb ended. `fault` says why that is no mode; `at_bound` names variables."""

    point: Array
    height: float
    curvature: Curvature
    coordinates: Coordinates
    fault: str = ""
    at_bound: tuple[str, ...] = ()

    @cached_property
    def loose(self) -> NDArray[np.bool_]:
        """The bounded coordinates of which the density says next to nothing."""
        is_bounded: NDArray[np.bool_] = self.coordinates.links != LINEAR
        return is_bounded & (self.curvature.sds() > _LOOSE_SD)

    def distance_to(self, point: Array) -> float:
        """In sds."""
        return self.curvature.length(np.where(self.loose, 0, point - self.point))

    def names(self, weights: Array | NDArray[np.bool_]) -> str:
        """The variables of the coordinates with the largest weights."""
        weights = np.nan_to_num(weights.astype(float))
        return listing(dict.fromkeys(self.coordinates.variables[weights >= weights.max() / 2]))


def climb(density: Density, coordinates: Coordinates, point: Array, rounds: int) -> Summit:
    summit = _ascend(density, coordinates, point, rounds)
    while not summit.fault and summit.loose.any():
        # The gradient vanishes near a bound even if the density rises further in, so look there.
        summit, inside = _scan_bounds(density, summit)
        other = _ascend(density, coordinates, inside, rounds)
        if not other.height > summit.height + SAME_HEIGHT:
            break
        summit = other
    return summit


def at_kink(density: Density, summit: Summit, rounds: int) -> Summit | None:
    """The summit, with its curvature over a whole sd, if it is a peak where the slope jumps.

    Absolute values make such peaks. Newton's method cannot confirm them; a second climb can.
    """
    curvature = curvature_at(density, _pull(summit.coordinates), summit.point)
    curvature.probe = 1
    is_bounded = summit.coordinates.links != LINEAR
    for _ in range(rounds):
        if (step := curvature.newton_step(summit.point)).is_settled:
            reached = _line_search(density, summit.point, step.move, is_bounded)[1]
            is_top = reached < summit.height + KINK_SHORTFALL
            is_peak = is_top and curvature.has_kink(summit.point)
            found = replace(summit, curvature=curvature, fault="")
            return found if is_peak and not found.loose.any() else None
    return None


def _pull(coordinates: Coordinates) -> Array:
    """The length of a unit vector's coordinates is free and means nothing, so it is held firmly."""
    is_bounded = coordinates.links != LINEAR
    return np.where(coordinates.are_declared("unit_vector"), 1.0, is_bounded / _MAX_SD**2)


def _ascend(density: Density, coordinates: Coordinates, point: Array, rounds: int) -> Summit:
    is_bounded = coordinates.links != LINEAR
    point = np.where(is_bounded, np.clip(point, -_AT_LIMIT, _AT_LIMIT), point)
    curvature = curvature_at(density, _pull(coordinates), point)
    height, idle, is_mode = float(density.at(point[None])[0][0]), 0, False
    for _ in range(rounds):
        step = curvature.newton_step(point)
        is_mode = step.is_settled and step.length < _NEAR
        if is_mode and step.length < _ARRIVED:
            break
        moved, reached = _line_search(density, point, step.move, is_bounded)
        idle = 0 if reached > height + _NO_GAIN else idle + 1
        if reached > height:
            point, height = moved, reached
        has_run_away = np.any(np.abs(point[is_bounded]) > _RUNAWAY)
        if (is_mode and idle) or idle > _MAX_IDLE_ROUNDS or has_run_away:
            break
        if curvature.is_degenerate():
            is_mode = False
            break
    summit = Summit(point, height, curvature, coordinates)
    if is_mode and curvature.holds_closer_in(point):
        return summit
    return replace(summit, fault=_fault(density, summit, step.move, step.length))


def _line_search(
    density: Density, point: Array, move: Array, is_bounded: NDArray[np.bool_]
) -> tuple[Array, float]:
    """The highest point along a move, and its height."""
    if not np.isfinite(move).all() or not move.any():
        return point, -np.inf
    longest = _MAX_MOVE / np.abs(move[is_bounded]).max(initial=0)
    sizes = _STEP_SIZES * min(longest, 1)
    points = point + sizes[sizes <= longest, None] * move
    heights = np.nan_to_num(density.at(points, rejections=1)[0], nan=-np.inf)
    return points[heights.argmax()], float(heights.max())


def _fault(density: Density, summit: Summit, move: Array, length: float) -> str:
    curvature, coordinates = summit.curvature, summit.coordinates
    extremes = np.where(coordinates.links == LINEAR, 0, summit.point)
    is_rising = length > _NEAR
    if is_rising and np.abs(extremes).max() > _EXTREME:
        extreme = np.abs(extremes).argmax()
        grows = coordinates.links[extreme] == LOG and extremes[extreme] > 0
        how = "moves out without limit" if grows else "nears its bound"
        return f"the density keeps rising as {coordinates.variables[extreme]} {how}"
    if curvature.met_rejection:
        said = density.session.last_exception
        return (
            "the program rejects values next to the highest point. Declared bounds may keep the "
            f"parameters where they are valid{said and '. Stan said: '}{said.rstrip('.')}"
        )
    if is_rising and not curvature.is_degenerate():
        names = summit.names(np.abs(move) / curvature.sds())
        return f"the density still slopes in {names}. It may rise without end, or not be smooth"
    return _flat(summit.names(curvature.flatness()))


def _flat(names: str) -> str:
    return (
        f"the density is flat along a change in {names}. Either the data and priors do not "
        "determine that, or the density is highest at infinity"
    )


def _scan_bounds(density: Density, summit: Summit) -> tuple[Summit, Array]:
    """Tell which loose coordinates are at a bound. Return a point just inside those too."""
    coordinates, inside = summit.coordinates, summit.point.copy()
    is_at_bound, faults = np.zeros(len(inside), bool), []
    for number in np.flatnonzero(summit.loose)[:_MAX_SCANS]:
        below, above = (_edge(density, summit, number, sign) for sign in (-1, 1))
        is_at_bound[number] = (below is None) != (above is None)
        inside[number] = next(u for u in (above, below, inside[number]) if u is not None)
        if above is None and below is not None and coordinates.links[number] == LOG:
            name = coordinates.variables[number]
            faults.append(f"the density keeps rising as {name} moves out without limit")
    is_scanned = np.cumsum(summit.loose) <= _MAX_SCANS
    # A simplex's faces lie across its coordinates, which are all far out when it nears one.
    is_joint = coordinates.are_declared("simplex") | coordinates.are_declared("stochastic")
    far_out = coordinates.variables[is_joint & (np.abs(summit.point) > _EXTREME / 3)]
    is_at_bound |= summit.loose & np.isin(coordinates.variables, far_out)
    if (is_flat := summit.loose & is_scanned & ~is_at_bound).any():
        faults.append(_flat(summit.names(is_flat)))
    at_bound = tuple(dict.fromkeys(coordinates.variables[is_at_bound]))
    return replace(summit, fault=faults[0] if faults else "", at_bound=at_bound), inside


def _edge(density: Density, summit: Summit, number: int, sign: int) -> float | None:
    """How far one coordinate can go before the density falls, or None if it never does."""
    start = summit.point[number]
    grid = start + sign * np.arange(max(_AT_LIMIT - sign * start, _MAX_MOVE))
    points = np.tile(summit.point, (len(grid), 1))
    points[:, number] = grid
    has_fallen = density.at(points, rejections=1)[0] < summit.height - 10 * SAME_HEIGHT
    return float(grid[has_fallen.argmax()]) if has_fallen.any() else None
