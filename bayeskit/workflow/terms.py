"""What each term of a derived likelihood observes, and the check that they add up."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan.columns import to_table
from bayeskit.cmdstan.methods import log_density
from bayeskit.cmdstan.session import Session, open_session
from bayeskit.companions.description import Fault, Mode, Statement
from bayeskit.errors import ModelError, OptionError, SamplingError, listing, suggestion
from bayeskit.language.expressions import Expression, evaluate
from bayeskit.language.program import Program
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.workflow.evaluation import Array, Evaluator, Indices, checks_of, refusal, spread_over

_CHECKED_DRAWS = 6
_TOLERANCE = 1e-6
_SOLVER_TOLERANCE = 3e-3
_SOLVERS = ("ode_", "dae", "integrate_", "algebra_solver", "solve_newton", "solve_powell")
_STEP = 1e-6  # of an outcome, to measure the slope of its transformation
_DESCRIBING = (Mode.VALUE, Mode.CELL, Mode.WEIGHT, Mode.STATEMENT)


@dataclass(frozen=True)
class TermTable:
    """An entry of each array for each term. See `Mode` for their meaning."""

    evaluator: Evaluator
    values: Array
    cells: Indices
    weights: Array
    numbers: Indices
    is_joined: NDArray[np.bool_]
    is_observed: NDArray[np.bool_]

    @classmethod
    def of(cls, evaluator: Evaluator) -> "TermTable":
        slots = np.arange(1, evaluator.count_terms() + 1)
        values, cells, weights, numbers = evaluator.run(_DESCRIBING, [0] * 4, slots).columns
        return cls(
            evaluator,
            values,
            np.nan_to_num(cells).astype(np.intp),
            weights,
            np.abs(numbers).astype(np.intp) - 1,
            is_joined=numbers < 0,
            is_observed=~np.isnan(cells) & (weights != 0),
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.evaluator.companion.statements

    def each(self, field: str) -> NDArray[Any]:
        """A field of each term's statement."""
        return np.array([getattr(own, field) for own in self.statements])[self.numbers]

    def used(self, chosen: NDArray[np.bool_]) -> list[Statement]:
        return [self.statements[number] for number in np.unique(self.numbers[chosen])]

    def refusal(self, purpose: str, chosen: NDArray[np.bool_], reason: str) -> ModelError:
        fault = Fault(self.used(chosen)[0].position, reason)
        return refusal(self.evaluator.program, purpose, fault)

    @cached_property
    def outcomes(self) -> dict[str, NDArray[np.bool_]]:
        """The terms of each outcome. Censored values that are kept apart go with their like."""
        densities = [own for own in self.used(self.is_observed) if not own.tail]
        names = []
        for own in self.statements:
            alike = {other.name for other in densities if other.family == own.family}
            is_apart = own.tail and own.name not in alike and len(alike) == 1
            names.append(alike.pop() if is_apart else own.name)
        of_terms = np.array(names, str)[self.numbers]
        found = {name: self.is_observed & (of_terms == name) for name in dict.fromkeys(names)}
        return {name: terms for name, terms in found.items() if terms.any()}

    def choose(self, outcome: str | None, purpose: str) -> dict[str, NDArray[np.bool_]]:
        if not self.outcomes:
            raise ModelError(
                f"{purpose} needs observations, and no statement of {self.evaluator.program.name} "
                "gives data a distribution, as y ~ normal(mu, sigma) does."
            )
        if outcome is None:
            return self.outcomes
        for name, terms in self.outcomes.items():
            if outcome == name or outcome in self.each("variate")[terms][:1]:
                return {name: terms}
        hint = suggestion(outcome, self.outcomes) or f" It has {listing(self.outcomes)}."
        raise OptionError(f"The program has no outcome {outcome!r}.{hint}")

    def shape_of(self, statement: Statement) -> tuple[int, ...] | None:
        values = self.evaluator.values
        sizes = [evaluate(Expression("", size), values) for size in statement.size_nodes]
        return None if None in sizes or not statement.outcome else tuple(sizes)

    @cached_property
    def as_given(self) -> Array:
        """What each term observes, before any transformation that can be followed back."""
        found, data = self.values.copy(), self.evaluator.values
        for number, own in enumerate(self.statements):
            terms = (self.numbers == number) & (self.cells > 0)
            is_traced = not own.is_transformed or not own.is_continuous or own in self._rescaled
            if own.outcome in self.evaluator.program.data and is_traced:
                found[terms] = np.ravel(data[own.outcome])[self.cells[terms] - 1]
        return found

    @cached_property
    def _rescaled(self) -> list[Statement]:
        data = self.evaluator.program.data
        transformed = (own for own in self.statements if own.is_transformed and own.is_continuous)
        return [
            own for own in transformed if own.outcome in data and data[own.outcome].base == "real"
        ]

    @cached_property
    def log_jacobians(self) -> Array:
        """What makes a density of log(y), say, one of y. Summaries such as sd(y) stay as fitted."""
        found, evaluator = np.zeros(len(self)), self.evaluator
        for name in {own.outcome for own in self._rescaled}:
            given = evaluator.values[name]
            is_mixture = any(own.is_mixture for own in self._rescaled)  # which may test for 0
            steps = _STEP * np.where(
                (given == 0) & (not is_mixture), np.nanmean(np.abs(given)), np.abs(given)
            )
            slots = np.arange(1, len(self) + 1)
            above, below = (
                replace(evaluator, values={**evaluator.values, name: given + step})
                .run(Mode.VALUE, [0], slots)
                .columns[0]
                for step in (steps, -steps)
            )
            numbers = [
                n
                for n, own in enumerate(self.statements)
                if own in self._rescaled and own.outcome == name and not own.tail
            ]
            terms = np.isin(self.numbers, numbers) & (self.cells > 0) & self.is_observed
            widths = 2 * np.ravel(steps)[self.cells[terms] - 1]
            with np.errstate(all="ignore"):
                slopes = np.abs(above - below)[terms] / widths
                found[terms] = np.log(np.where(widths > 0, slopes, 1))
        return found


def terms_of(result: Result, purpose: str) -> TermTable:
    """Those of a fit's own data, once they have been held against the program as written."""
    if "terms" not in result.computed:
        companion = checks_of(result.program, purpose)
        evaluator = Evaluator.of(result, companion, purpose)
        if result.is_prior:  # a vague prior's outermost draws overflow
            likeliest = np.argsort(-result.draws.pooled("lp__"))[:_CHECKED_DRAWS]
        else:
            likeliest = spread_over(evaluator.count, _CHECKED_DRAWS)
        table = TermTable.of(evaluator)
        _check_total(result, table, likeliest, purpose)
        result.computed["terms"] = table
    known: TermTable = result.computed["terms"]
    return replace(known, evaluator=replace(known.evaluator, purpose=purpose))


def own_log_density(result: Result, picks: Indices, session: Session) -> Array:
    """The log density of a session's program at some of a fit's draws, on the declared scale."""
    header = result.record.parameter_columns
    names = [name for name in result.program.parameters if name in result.draws.arrays]
    table = to_table(header, {name: result.draws.pooled(name)[picks] for name in names})
    return log_density(session, header, table)[:, 0]


def tolerance(program: Program) -> float:
    """A solver takes other steps when it also finds gradients, or stops at other times."""
    has_solver = any(token.startswith(_SOLVERS) for token in program.source.tokens)
    return _SOLVER_TOLERANCE if has_solver else _TOLERANCE


def differ_by_a_constant(program: Program, one: Array, other: Array) -> bool:
    slack = tolerance(program) * (1 + np.ptp(one)) + 1e-11 * np.abs([one, other]).max()
    return bool(np.ptp(one - other) <= slack)


def _check_total(result: Result, table: TermTable, picks: Indices, purpose: str) -> None:
    evaluator = table.evaluator
    found = evaluator.run(Mode.AS_WRITTEN, picks, np.ones(len(table), np.intp))
    total = found.columns.sum(axis=1) + found.totals[:, 1:].sum(axis=1)
    with open_session(result.program, evaluator.values, evaluator.seed, Progress(None)) as session:
        try:
            written = own_log_density(result, picks, session)
        except SamplingError as error:
            raise ModelError(
                f"{purpose} could not be checked against the program. {error}"
            ) from None
    if np.any(found.totals[:, 0] != len(table)) or not differ_by_a_constant(
        result.program, written, total
    ):
        reason = (
            "The terms that were found do not add up to the program's own log density. Write each "
            "as a ~ or target += of the model block, or set log_lik, y_rep and the like yourself."
        )
        positions = [own.position for own in table.statements]
        raise refusal(result.program, purpose, Fault(min(positions, default=0), reason))
