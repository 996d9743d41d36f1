"""Standardise the free shared parameters, with the effects integrated out.

The mean of a few groups has a funnel of its own: its variance grows with theirs, until its prior
holds it. That is traced by working out the precision at small, typical and large scales.
"""

from collections.abc import Callable, Mapping

import numpy as np

from bayeskit.tuning.coordinates import Array, Indices, Mixing, State

_FEW_GROUPS = 30  # with more, the scale is known too well to make a funnel
_SMALL, _LARGE = 0.01, 30.0  # multiples of a typical scale
_NOTABLE = 1.5  # a ratio of precisions between those two


def learn_mixing(
    state: State,
    which: Indices,
    tuned: list[int],
    root: Array | None,
    root_with: Callable[[Mapping[int, float]], Array | None],
) -> Mixing:
    """`root` is the Cholesky factor of their covariance, and `root_with` that at other scales."""
    if root is None or not len(which):
        return Mixing()
    few = tuple(number for number in tuned if _has_few_groups(state, number))
    values, ones = state.shared[:, which], np.ones(len(which))
    fixed = Mixing(which, root, values.mean(axis=0), 0 * ones, ones, np.zeros((len(which), 0)))
    if not few:
        return fixed
    small = dict.fromkeys(few, _SMALL)
    trials = [dict.fromkeys(few, _LARGE), small, *(small | {number: 1} for number in few)]
    roots = [own for own in map(root_with, trials) if own is not None]
    if len(roots) < len(trials):
        return fixed
    floor, highest, *with_one = ((np.diag(root) / np.diag(own)) ** 2 for own in roots)
    varies = highest > _NOTABLE * floor
    base = 1 / (highest - floor)
    added = 1 / np.maximum(np.column_stack(with_one) - floor[:, None], floor[:, None] / 100)
    typical = np.array([np.median(state.effects[number].unit ** 2) for number in few])
    slopes = np.maximum(added - base[:, None], 0) / typical
    mixing = fixed._replace(
        floor=np.where(varies, floor, 0),
        base=np.where(varies, base, 1),
        slopes=np.where(varies[:, None], slopes, 0),
        few=few,
    )
    # The centre must be right where the funnel is narrow.
    return mixing._replace(centre=np.average(values, axis=0, weights=mixing.factors(state) ** -2))


def _has_few_groups(state: State, number: int) -> bool:
    effect = state.effects[number]
    has_one_scale = effect.unit[0].size == 1 and np.ptp(effect.unit) > 0
    return bool(has_one_scale and effect.r.shape[1] <= _FEW_GROUPS)
