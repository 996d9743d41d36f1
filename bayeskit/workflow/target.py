"""The outcome that a derived prediction is of, and whether its rows stand alone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.companions.description import Fault, Mode, Statement
from bayeskit.errors import ModelError, OptionError, listing
from bayeskit.language.declarations import Declaration
from bayeskit.posterior.result import Result
from bayeskit.workflow.evaluation import Array, Evaluator, Indices, RunError, refusal
from bayeskit.workflow.replicates import check_drawable
from bayeskit.workflow.terms import TermTable, terms_of, tolerance

PURPOSE = "A prediction"
_CHECKED_ROWS = 100
OWN_ROWS = (
    "Declare the new cases as data of their own, such as x_new, and predict them in generated "
    "quantities."
)


@dataclass(frozen=True)
class Target:
    """The outcome to predict, and its terms in the fit."""

    result: Result
    table: TermTable
    chosen: NDArray[np.bool_]

    @classmethod
    def of(cls, result: Result, outcome: str | None, given: set[str]) -> "Target":
        table = terms_of(result, PURPOSE)
        found = {
            name: terms & (table.each("name") == name)
            for name, terms in table.choose(outcome, PURPOSE).items()
        }
        if len(found) > 1:  # one that is an input, or that no new input bears on, is not meant
            inputs = {
                name: set().union(*(own.inputs for own in table.used(terms)))
                for name, terms in found.items()
            }
            touched = {name for name in found if inputs[name] & given} or set(found)
            predictors = {own for name in touched for own in inputs[name]}
            found = {name: found[name] for name in found if name in touched - predictors} or found
        if len(found) > 1:
            raise OptionError(
                f"The program has the outcomes {listing(found)}. Choose one with outcome=."
            )
        target = cls(result, table, *found.values())
        target.check()
        return target

    @property
    def statements(self) -> list[Statement]:
        return self.table.used(self.chosen)

    @property
    def main(self) -> Statement:
        return next((own for own in self.statements if not own.tail), self.statements[0])

    @property
    def inputs(self) -> set[str]:
        return set().union(*(own.inputs for own in self.statements))

    @property
    def label(self) -> str:
        main = self.main
        return main.variate if main.is_transformed else self.result.data.column_of(main.name)

    def check(self) -> None:
        check_drawable(self.table, self.chosen, PURPOSE)
        if any(own.is_recursive or own.is_conditional for own in self.statements):
            raise self.refusal(
                f"Each observation here rests on others, so a row has no prediction alone. "
                f"{OWN_ROWS}"
            )
        if any(self.main.name in own.also_of for own in self.table.statements):
            raise self.refusal(f"This is only part of the outcome's distribution. {OWN_ROWS}")
        if self.table.shape_of(self.main) is None or not self.table.cells[self.chosen].all():
            raise self.refusal(f"Which row each term here belongs to cannot be told. {OWN_ROWS}")

    def refusal(self, reason: str) -> ModelError:
        return refusal(self.result.program, PURPOSE, Fault(self.main.position, reason))

    def slots(self, table: TermTable) -> Indices:
        """The entry of the outcome that each term of other data gives."""
        is_own = (table.each("name") == self.main.name) & table.is_observed
        return np.where(is_own, table.cells, 0)

    def fingerprints(self, evaluator: Evaluator) -> Array:
        """In the outcome's shape, and NaN for an entry that has no term."""
        table = TermTable.of(evaluator)
        slots, found = self.slots(table), np.full(table.shape_of(self.main) or (), np.nan)
        values = evaluator.run(Mode.FINGERPRINT, [0], slots).columns[0]
        found.flat[slots[slots > 0] - 1] = values[slots[slots > 0] - 1]
        return found

    def agree(self, one: Array, other: Array) -> bool:
        slack = tolerance(self.result.program)
        return one.shape == other.shape and np.allclose(one, other, slack / 10, slack / 10, True)

    def check_rows_apart(self, size: str) -> None:
        """Some fitted rows must keep their distributions when they are run by themselves."""
        key, evaluator = f"apart {self.main.name} {size}", self.table.evaluator
        if key in self.result.computed:
            return
        whole, axis = self.fingerprints(evaluator), self.main.sizes.index(size)
        by_row = np.nan_to_num(np.moveaxis(whole, axis, 0).reshape(whole.shape[axis], -1)).sum(
            axis=1
        )
        later = np.arange(len(by_row))[len(by_row) // 2 :: 2][:_CHECKED_ROWS]
        for rows in (later, by_row.argmin(keepdims=True), by_row.argmax(keepdims=True)):
            program = self.result.program
            values = rows_of(program.data, evaluator.values, size, rows, 0) | {
                size: np.asarray(len(rows))
            }
            draws = {name: own[:1] for name, own in evaluator.draws.items()}
            some = replace(
                evaluator, values=values, draws=rows_of(program.parameters, draws, size, rows, 1)
            )
            try:
                is_apart = self.agree(self.fingerprints(some), whole.take(rows, axis))
            except (RunError, IndexError):
                is_apart = False
            if not is_apart:
                raise self.refusal(
                    "Here a row's prediction rests on the other rows, on their order or on their "
                    "number, so new rows would change what the parameters were fitted against. "
                    + OWN_ROWS
                )
        self.result.computed[key] = True


def rows_of(
    variables: Mapping[str, Declaration],
    values: Mapping[str, Any],
    size: str,
    rows: Indices,
    skip: int,
) -> dict[str, Any]:
    """The values with just these rows along a size. Each has `skip` axes before its own."""
    found = dict(values)
    for name in variables.keys() & values.keys():
        for axis, own in enumerate(variables[name].dims):
            if own == size:
                found[name] = np.take(found[name], rows, axis + skip)
    return found
