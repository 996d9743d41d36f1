"""The effects of groups that a fit never saw, drawn from their population once for each draw."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bayeskit.cmdstan.columns import header_of
from bayeskit.companions.description import Fault, Mode
from bayeskit.data.check import StanData
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import Evaluator, checks_of, refusal

_PURPOSE = "A new group"
TIED = (
    "The effects of one group rest on those of the others, so a new group's cannot be drawn by "
    "themselves."
)


def with_new_effects(evaluator: Evaluator, afresh: Collection[str], seed: int) -> Evaluator:
    """Fill each parameter up to the sizes in the evaluator's data. Those `afresh` keep no entry."""
    program, draws = evaluator.program, dict(evaluator.draws)
    for name, own in evaluator.draws.items():
        pairs = zip(program.parameters[name].shape(evaluator.values), own.shape[1:], strict=True)
        shape = tuple(new or old for new, old in pairs)
        if name in afresh or shape != own.shape[1:]:
            if fault := dict(evaluator.companion.not_drawn).get(name):
                raise refusal(program, _PURPOSE, fault)
            draws[name] = np.full((len(own), *shape), np.nan)
            if name not in afresh:
                draws[name][tuple(map(slice, own.shape))] = own
    is_new = np.concatenate([[], *(np.isnan(own[0]).ravel() for own in draws.values())]) > 0
    if not is_new.any():
        return evaluator
    evaluator, slots = replace(evaluator, draws=draws), np.where(is_new, np.cumsum(is_new), 0)
    drawn = evaluator.run(Mode.NEW_EFFECTS, None, slots, noise=seed + 1, in_turn=True).columns
    for name, own in draws.items():
        places = np.isnan(own[0])
        if places.any():
            own[:, places], drawn = drawn[:, : places.sum()], drawn[:, places.sum() :]
        if np.isnan(own).any():
            raise refusal(program, _PURPOSE, Fault(program.parameters[name].position, TIED))
    return evaluator


def as_if_fitted(result: Result, grown: StanData, seed: int) -> Result:
    """A bundled model's fit, as if it had had these groups too, with no observations."""
    program, arrays = result.program, dict(result.draws.arrays)
    parameters = program.parameters.values()
    if all(own.shape(grown.values) == own.shape(result.data.values) for own in parameters):
        return replace(result, data=grown)
    evaluator = Evaluator.of(result, checks_of(program, _PURPOSE), _PURPOSE)
    for name, own in with_new_effects(
        replace(evaluator, values=grown.values), (), seed
    ).draws.items():
        arrays[name] = own.reshape(*result.draws.shape, *own.shape[1:])
    header = header_of({name: arrays[name].shape[2:] for name in program.parameters})
    return replace(
        result,
        draws=replace(result.draws, arrays=arrays),
        data=grown,
        record=replace(result.record, parameter_columns=header),
    )
