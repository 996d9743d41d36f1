"""Measure the likelihood's curvature, by how its gradient answers small steps.

A few steps tell all that the tuning needs, however many groups there are: one in each shared
parameter, and three in all the groups of an effect at once.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayeskit.tuning.coordinates import Array, Indices, State

_STEP = 1e-5  # as a share of the spread among the points
_MAX_POINTS = 6
_MAX_NUMBERS = 100_000  # to read and write; beyond that, fewer points are taken
_MIN_POINTS = 2
_FEW = 10

Column = tuple[int, int]  # an effect's number, and one entry of its groups
# From points, and their state after a step, to the gradients in the free parameters and each r.
Gradient = Callable[[Indices, State], tuple[Array, dict[int, Array]]]


class Answer(NamedTuple):
    """A vector over the free parameters, and one (group, entry) over each effect's deviations."""

    free: Array
    effects: dict[int, Array]


class Answers(NamedTuple):
    """The mean gradient, and minus the Hessian times each direction. All are for a weight of 1.

    `ones`, `ramp` and `signs` move one column of an effect, as `directions` gives.
    """

    gradient: Answer
    shared: list[Answer]
    ones: dict[Column, Answer]
    ramp: dict[Column, Answer]
    signs: dict[Column, Answer]


def directions(groups: int) -> tuple[Array, Array, Array]:
    signs = np.random.default_rng(groups).permutation(np.arange(groups) % 2 * 2.0 - 1)
    return np.ones(groups), np.arange(1, groups + 1) / groups, signs


def measure(state: State, chosen: Indices, gradient: Gradient) -> Answers:
    """`chosen` are the positions of the shared parameters to step in."""
    count = len(state.weight)
    columns = [(n, k) for n, own in state.effects.items() for k in range(own.r.shape[-1])]
    steps = len(chosen) + 3 * len(columns)
    size = state.shared.shape[1] + sum(own.r[0].size for own in state.effects.values())
    taken = min(np.clip(_MAX_NUMBERS // (steps * size), _MIN_POINTS, _MAX_POINTS), count)
    bases = np.linspace(0, count - 1, taken).astype(int)
    points = np.concatenate([np.arange(count), np.tile(bases, steps)])
    moved = state.at(points)
    lengths = np.ones(len(points))
    blocks = iter(np.arange(count, len(points)).reshape(steps, -1))
    for position in chosen:
        rows, values = next(blocks), state.shared[:, position]
        inward = np.where(values[bases] > values.mean(), -1, 1)  # and so within any bounds
        lengths[rows] = inward * _STEP * (values.std() or 1)
        moved.shared[rows, position] += lengths[rows]
    for number, entry in columns:
        effect = state.effects[number]
        length = _STEP * np.sqrt(np.mean(effect.deviations[..., entry] ** 2))
        in_r = _inverse(effect.unit[bases])[..., entry]
        for direction in directions(effect.r.shape[1]):
            rows = next(blocks)
            lengths[rows] = length
            moved.effects[number].r[rows] += length * direction[:, None] * in_r
    free, by_r = gradient(points, moved)

    def answers(values: Array) -> Array:
        """The mean gradient, and then the answer to each step."""
        values = (values.T / moved.weight).T
        changes = ((values[points] - values).T / lengths).T[count:]
        by_step = changes.reshape(steps, len(bases), *values.shape[1:]).mean(axis=1)
        return np.concatenate([values[:count].mean(axis=0, keepdims=True), by_step])

    in_free = answers(free)
    in_effects = {
        n: answers((_inverse(moved.effects[n].unit) * own[..., None]).sum(axis=-2))
        for n, own in by_r.items()
    }
    first, *found = (
        Answer(in_free[step], {n: own[step] for n, own in in_effects.items()})
        for step in range(1 + steps)
    )
    kinds = (found[len(chosen) + kind :: 3] for kind in range(3))
    ones, ramp, signs = (dict(zip(columns, kind, strict=True)) for kind in kinds)
    return Answers(first, found[: len(chosen)], ones, ramp, signs)


def can_be_tuned(curvature: Answers, number: int, *, is_centred: bool) -> bool:
    """Whether each observation rests on one group of the effect, or nearly so.

    Else a step in all groups at once misjudges their precisions. Too high a precision keeps an
    effect centred for longer, which is no loss if it was written so, or if a few groups share all
    the data.
    """
    columns = [column for column in curvature.ones if column[0] == number]
    ones = np.array([curvature.ones[column].effects[number] for column in columns])
    signs = np.array([curvature.signs[column].effects[number] for column in columns])
    signs *= directions(ones.shape[1])[2][:, None]
    is_not_too_low = len(columns) == 1 and bool(np.all(4 * ones >= np.abs(signs)))
    return _is_near(signs, ones, 0.2) or (is_not_too_low and (is_centred or ones.size <= _FEW))


def parents(curvature: Answers, later: Column, earlier: Column) -> Indices | None:
    """For each group of one effect, the one group of another that it shares observations with.

    None if the two are crossed.
    """
    ones, ramp, signs = (
        answers[earlier].effects[later[0]][:, later[1]]
        for answers in (curvature.ones, curvature.ramp, curvature.signs)
    )
    groups = len(curvature.gradient.effects[earlier[0]])
    guess = np.clip(np.nan_to_num(np.rint(groups * ramp / ones)), 1, groups).astype(int) - 1
    return guess if _is_near(signs, ones * directions(groups)[2][guess], 0.05) else None


def _is_near(found: Array, expected: Array, tolerance: float) -> bool:
    return bool(np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected))


def _inverse(matrices: Array) -> Array:
    return np.asarray(1 / matrices if matrices.shape[-1] == 1 else np.linalg.inv(matrices), float)
