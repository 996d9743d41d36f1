"""The draws of a prediction. For many rows, Stan sums them up and prints them only on demand."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayeskit.companions.description import Mode, Output
from bayeskit.data.check import StanData
from bayeskit.errors import ModelError, UnknownNameError, listing
from bayeskit.posterior.draws import Draws
from bayeskit.posterior.result import Result
from bayeskit.settings import tails
from bayeskit.workflow.evaluation import MANY_NUMBERS, Array, Evaluator, generated_of
from bayeskit.workflow.new_rows import Quantity
from bayeskit.workflow.quantities import regenerate, some_draws
from bayeskit.workflow.target import PURPOSE

_CHECKED_NUMBERS = 100_000  # as many as the guard of a prediction compares


@dataclass
class Predicted:
    """Each of `quantities` is drawn with the same `seed` whenever it is run."""

    shape: tuple[int, int]
    labels: dict[str, list[str]]
    quantities: dict[str, Quantity]
    seed: int
    known: Draws = field(default_factory=lambda: Draws({}))

    @property
    def names(self) -> list[str]:
        return list(self.quantities or self.known.arrays)

    def holding(self, name: str) -> Draws:
        variable = name.partition("[")[0]
        if self.quantities and variable not in self.quantities:
            raise UnknownNameError(
                f"The prediction has no {variable!r}. It has {listing(self.names)}."
            )
        if self.quantities and variable not in self.known.arrays:
            self._draw(variable)
        return self.known

    def _is_large(self, name: str) -> bool:
        quantity = self.quantities.get(name)
        return bool(quantity and np.prod([*self.shape, *quantity.shape]) > MANY_NUMBERS)

    def _draw(self, name: str) -> None:
        own = self.quantities[name]
        values = own.evaluator.run(own.mode, None, own.slots, noise=self.seed).columns
        values = values.reshape(*self.shape, *own.shape)
        if own.is_whole and np.all(np.abs(values) < 2**53):
            values = values.astype(np.int64)
        dims = self.known.dims | {name: list(own.dims)}
        self.known = Draws(self.known.arrays | {name: values}, dims, self.labels)

    def summary(self, name: str, prob: float) -> tuple[Draws, dict[str, Array]]:
        """Draws with the quantity's shape and labels; and its mean, sd, lower and upper end."""
        ends, count = tails(prob), self.shape[0] * self.shape[1]
        if not self._is_large(name) or name in self.known.arrays or count < 2:
            draws = self.holding(name)
            pooled = draws.select(name).values.reshape(count, -1)
            lower, upper = np.quantile(pooled, ends, axis=0)
            return draws, {
                "mean": pooled.mean(0),
                "sd": pooled.std(0, ddof=1),
                "lower": lower,
                "upper": upper,
            }
        own, (before, share) = self.quantities[name], divmod((count - 1) * ends[0], 1)
        options: dict[str, Any] = {"output": Output.FOR_INTERVAL, "rank": int(before) + 2}
        mean, sd, *near = own.evaluator.run(
            own.mode, None, own.slots, noise=self.seed, **options
        ).columns
        lower, upper = (outer + share * (inner - outer) for outer, inner in (near[:2], near[2:]))
        layout = Draws(
            {name: np.broadcast_to(0, (1, 1, *own.shape))}, {name: [*own.dims]}, self.labels
        )
        return layout, {"mean": mean, "sd": sd, "lower": lower, "upper": upper}


def generated_for(
    result: Result, data: StanData, names: list[str], seed: int
) -> tuple[Predicted, tuple[Result, Draws]]:
    """The program's own quantities on new data; and some draws of the fit, with theirs."""
    variables = [result.program.generated[name] for name in names]
    shapes = {variable.shape(data.values) for variable in variables}
    length = shapes.pop() if len(shapes) == 1 else ()
    is_plain = len(length) == 1 and all(own.base in ("int", "real") for own in variables)
    if is_plain and (length[0] or 0) * np.prod(result.draws.shape) > MANY_NUMBERS:
        few = some_draws(result, _CHECKED_NUMBERS // (length[0] or 1) + 4)
        sample = regenerate(few, data, names, seed)
        if quantities := _unprinted(result, data, sample):
            return Predicted(result.draws.shape, data.labels, quantities, seed), (few, sample)
    draws = regenerate(result, data, names, seed)
    return Predicted(result.draws.shape, data.labels, {}, seed, draws), (result, draws)


def _unprinted(result: Result, data: StanData, sample: Draws) -> dict[str, Quantity]:
    """Empty unless a companion gives just what the program does, where that is not random."""
    program, names, found = result.program, list(sample.arrays), {}
    try:
        evaluator = Evaluator.of(result, generated_of(program, names), PURPOSE)
        evaluator = replace(evaluator, values=data.values)
        for position, (name, array) in enumerate(sample.arrays.items()):
            slots = np.zeros((len(names), array.shape[2]), np.intp)
            slots[position] = np.arange(1, array.shape[2] + 1)
            is_whole = program.generated[name].base == "int"
            found[name] = Quantity(
                evaluator,
                Mode.GENERATED,
                slots,
                array.shape[2:],
                tuple(sample.dims[name]),
                is_whole,
            )
            if name not in program.random_outputs:
                first = evaluator.run(Mode.GENERATED, [0], slots).columns[0]
                if not np.allclose(first, array[0, 0], 1e-9, 1e-12, equal_nan=True):
                    return {}
    except ModelError:
        return {}
    return found
