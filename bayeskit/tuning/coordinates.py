"""What chooses a rewritten program's coordinates, and the way into those coordinates.

rewrites/standardise.stan goes the opposite way. The two are checked against each other.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]


class EffectState(NamedTuple):
    """`r` is (point, group, entry), and the `unit` that multiplies it (point, group, entry, entry).

    A unit that all groups share has one group.
    """

    r: Array
    unit: Array

    @property
    def deviations(self) -> Array:
        deviations: Array = (self.unit * self.r[..., None, :]).sum(axis=-1)
        return deviations


class State(NamedTuple):
    """Some points, in terms that no tuning changes. `weight` scales the likelihood's precision."""

    shared: Array
    weight: Array
    effects: dict[int, EffectState]

    @property
    def widest_half(self) -> Indices:
        """At a tiny scale, a centred program loses the digits by which it could be compared."""
        units = (np.diagonal(own.unit, axis1=2, axis2=3) for own in self.effects.values())
        widths = sum((np.log(np.abs(own).min(axis=(1, 2))) for own in units), 0 * self.weight)
        return np.argsort(widths)[len(widths) // 2 :]

    def at(self, points: Any) -> "State":
        effects = {
            n: EffectState(own.r[points], own.unit[points]) for n, own in self.effects.items()
        }
        return State(self.shared[points], self.weight[points], effects)


class Pull(NamedTuple):
    """The likelihood's linear term as a sparse matrix, with the same number of terms in each row.

    Its `columns` pick from what is known: a 1, the shared parameters, and for each earlier effect
    its deviations and their levels.
    """

    coefficients: Array
    columns: Indices

    def of(self, known: Array) -> Array:
        """For (point, known) values."""
        total = np.zeros((len(known), len(self.columns)))
        for coefficients, columns in zip(self.coefficients.T, self.columns.T, strict=True):
            total += coefficients * known[:, columns]
        return total


class EffectTuning(NamedTuple):
    """`precision` is (group, entry, entry). `level` is (group, entry): the weights of a mean.

    `place` is where the effect goes among what is known, or 0 if no later one needs it.
    """

    precision: Array
    pull: Pull
    share: Array
    level: Array
    place: int = 0


class Mixing(NamedTuple):
    """The free parameters at the positions `which` are `centre + matrix @ (factors * raw)`.

    A factor's inverse square is `floor + 1 / variance`, where the variance is `base` plus `slopes`
    times the squared units of the effects that have `few` groups.
    """

    which: Indices = np.zeros(0, int)
    matrix: Array = np.zeros((0, 0))
    centre: Array = np.zeros(0)
    floor: Array = np.zeros(0)
    base: Array = np.zeros(0)
    slopes: Array = np.zeros((0, 0))
    few: tuple[int, ...] = ()

    def factors(self, state: State) -> Array:
        variance = np.tile(self.base, (len(state.weight), 1))
        for number, slopes in zip(self.few, self.slopes.T, strict=True):
            variance += slopes * state.effects[number].unit[:, 0, 0] ** 2
        return (self.floor + 1 / variance) ** -0.5

    def raw(self, state: State) -> tuple[Array, Array]:
        """Their raw values, and the log determinant of the map from those."""
        factors, values = self.factors(state), state.shared[:, self.which] - self.centre
        return np.linalg.solve(self.matrix, values.T).T / factors, np.log(factors).sum(axis=1)


@dataclass(frozen=True)
class Tuning:
    """`effects` are in the order of their stages; one that is left out is sampled as written."""

    effects: dict[int, EffectTuning] = field(default_factory=dict)
    mixing: Mixing = field(default_factory=Mixing)

    def raw_effects(self, state: State) -> tuple[dict[int, Array], Array]:
        """Each effect's raw values, and the log determinant of the map from them to r."""
        count, shared_size = state.shared.shape
        known = np.ones((count, self.known_size(shared_size)))
        known[:, 1 : 1 + shared_size] = state.shared
        raws, log_determinant = {}, np.zeros(count)
        for number, tuning in self.effects.items():
            effect = state.effects[number]
            pull = tuning.pull.of(known).reshape(effect.r.shape)
            inverse = _independent if effect.r.shape[-1] == 1 else _correlated
            raws[number], own = inverse(tuning, effect, pull, state.weight)
            log_determinant += own
            if tuning.place:
                values = with_levels(effect.deviations, tuning.level)
                known[:, tuning.place : tuning.place + values.shape[1]] = values
        return raws, log_determinant

    def known_size(self, shared_size: int) -> int:
        ends = (
            own.place + own.level.size + own.level.shape[1]
            for own in self.effects.values()
            if own.place
        )
        return max([1 + shared_size, *ends])


def non_centred(groups: int, width: int) -> EffectTuning:
    pull = Pull(np.zeros((groups * width, 1)), np.zeros((groups * width, 1), int))
    return EffectTuning(
        np.zeros((groups, width, width)), pull, np.zeros(0), np.zeros((groups, width))
    )


def with_levels(deviations: Array, level: Array) -> Array:
    """An effect as it stands among what is known."""
    flat = deviations.reshape(len(deviations), -1)
    return np.concatenate([flat, (deviations * level).sum(axis=1)], axis=1)


def _independent(
    tuning: EffectTuning, effect: EffectState, pull: Array, weight: Array
) -> tuple[Array, Array]:
    h, unit, weight = tuning.precision[:, 0, 0], effect.unit[..., 0, 0], weight[:, None]
    sd = (1 + unit**2 * weight * h) ** -0.5
    centre = unit * weight * sd * pull[..., 0]
    raw, log_determinant = effect.r[..., 0] / sd - centre, np.log(sd).sum(axis=1)
    if not len(tuning.share):
        return raw, log_determinant
    along = unit * np.sqrt(weight * h) * sd * tuning.share
    rest = np.sqrt(1 - _dot(along, along))
    raw -= along * _dot(along, centre) / rest**2
    raw -= along * _dot(along, raw) / (1 + rest)
    return raw, log_determinant - np.log(rest[:, 0])


def _correlated(
    tuning: EffectTuning, effect: EffectState, pull: Array, weight: Array
) -> tuple[Array, Array]:
    turned = effect.unit.swapaxes(2, 3) * weight[:, None, None, None]
    root = np.linalg.cholesky(np.eye(effect.r.shape[-1]) + turned @ tuning.precision @ effect.unit)
    centre = np.linalg.solve(root, turned @ pull[..., None])
    raw = root.swapaxes(2, 3) @ effect.r[..., None] - centre
    return raw.reshape(len(raw), -1), -np.log(np.diagonal(root, axis1=2, axis2=3)).sum(axis=(1, 2))


def _dot(left: Array, right: Array) -> Array:
    product: Array = (left * right).sum(axis=1, keepdims=True)
    return product
