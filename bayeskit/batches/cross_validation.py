"""Score observations by fits that leave them out: K-fold, and LOO where its estimate fails."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from bayeskit.batches.runner import Runner, batch_settings
from bayeskit.errors import OptionError, SamplingError, SamplingWarning, warn
from bayeskit.model import Model
from bayeskit.progress import Progress
from bayeskit.workflow.comparability import scored_by
from bayeskit.workflow.comparison import estimate_of
from bayeskit.workflow.evaluation import Array, Indices
from bayeskit.workflow.folds import Folds
from bayeskit.workflow.scores import Scores


def kfold(
    scores: Scores,
    k: int,
    by: Any,
    seed: int | None,
    executor: Any,
    options: Mapping[str, Any],
) -> Any:
    if not isinstance(k, int | np.integer) or k < 2:
        raise OptionError(f"k is {k!r}, but must be a whole number of at least 2.")
    folds = Folds(scores, "K-fold cross-validation")
    groups = folds.groups(by)
    count = groups.max() + 1
    if count < 2:
        raise OptionError("There is only one group or observation, so none can be left out.")
    # The same observations get the same folds, so that two programs meet the same test.
    chosen = np.random.default_rng(seed or 0).permutation(count)[groups] % k
    held_out = [np.flatnonzero(chosen == fold) for fold in range(min(k, count))]
    elpd = np.empty(len(scores))
    for own, values in _refits(folds, held_out, seed, executor, options):
        elpd[own] = values
    in_sample = (scores.tails(2).likelihood - math.log(scores.count)).sum()
    estimate = estimate_of(scores, elpd, in_sample, None, len(held_out))
    estimate.scored = replace(
        scored_by(scores), groups=_in_order_met(groups) if by is not None else np.zeros(0)
    )
    return estimate


def with_refits(
    scores: Scores, estimate: Any, seed: int | None, executor: Any, options: Mapping[str, Any]
) -> Any:
    """LOO, with each observation whose Pareto k is too high scored by a fit without it."""
    elpd, shapes = (np.array(own).ravel() for own in (estimate.elpd_i, estimate.pareto_k))
    bad = np.flatnonzero(~(shapes <= estimate.good_k))
    if not len(bad):
        return estimate
    folds = Folds(scores, "A refit")
    folds.check_rows_can_go(one_at_a_time=True)
    for own, values in _refits(folds, list(bad[:, None]), seed, executor, options):
        elpd[own], shapes[own] = values, 0
    return estimate_of(scores, elpd, estimate.elpd + estimate.p, shapes)


def _refits(
    folds: Folds,
    held_out: list[Indices],
    seed: int | None,
    executor: Any,
    options: Mapping[str, Any],
) -> Iterator[tuple[Indices, Array]]:
    program, datasets = folds.without(held_out)
    used = folds.scores.result.settings
    own: dict[str, Any] = {"chains": used.chains, "draws": used.draws, "thin": used.thin}
    own |= {"parameters": list(program.parameters)} | dict(options)
    progress = Progress(own.pop("progress", None))
    settings = batch_settings(used.seed if seed is None else seed, own, ["progress", "executor"])
    runner, flagged = Runner(Model._of(program), settings), 0
    for key, outcome in runner.run(dict(enumerate(datasets)), executor, True, progress):
        if isinstance(outcome, str) or not outcome.fit:
            raise SamplingError(f"Refit {key + 1} of {len(datasets)} failed. {outcome}")
        flagged += not outcome.diagnosis.ok
        values = folds.scored(outcome.fit._result, held_out[key])
        yield held_out[key], logsumexp(values, axis=0) - math.log(len(values))
    if flagged:
        warn(
            f"{flagged} of {len(datasets)} refits failed their checks, so their scores may be off. "
            "The options of fit, such as adapt_delta or min_ess, can be given here too.",
            SamplingWarning,
        )


def _in_order_met(groups: Indices) -> NDArray[np.intp]:
    """The same for the same grouping, whatever its codes."""
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return first[inverse]
