"""A fit's program and data with some observations left out, and their scores under that fit.

Where whole rows go, they are taken out of the data, so nothing is compiled and no summary of the
data sees them. Otherwise a companion leaves out their terms.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from bayeskit.bundled.entries import entry_of
from bayeskit.cmdstan.session import open_session
from bayeskit.companions.description import Mode
from bayeskit.data.check import StanData
from bayeskit.errors import BayeskitError, ModelError
from bayeskit.language.program import Program
from bayeskit.language.source import Source
from bayeskit.posterior.observations import log_likelihood
from bayeskit.posterior.result import Result
from bayeskit.progress import Progress
from bayeskit.workflow.evaluation import (
    Array,
    Evaluator,
    Indices,
    checked_by_stanc,
    refusal,
    spread_over,
    written_once,
)
from bayeskit.workflow.groups import groups_of
from bayeskit.workflow.quantities import some_draws
from bayeskit.workflow.scores import Scores, derived_scores, own_scores, with_sample
from bayeskit.workflow.target import rows_of
from bayeskit.workflow.terms import TermTable, differ_by_a_constant, own_log_density, terms_of

_CHECKED_DRAWS = 4


def folds_source(program: Program, purpose: str) -> Source:
    def write() -> Source:
        from bayeskit.companions.held_out import write_folds

        return checked_by_stanc(write_folds(program))

    return written_once(program, "folds", purpose, write)


class Folds:
    def __init__(self, scores: Scores, purpose: str) -> None:
        self.scores, self._result, self._purpose = scores, scores.result, purpose
        self._is_cut = False  # whether the rows were taken out of the data
        self._sizes: tuple[str, ...] = ()
        self._shape: tuple[int, ...] = ()
        self._cells = np.full(len(scores), -1)
        if table := scores.table:
            statements = table.used(np.asarray(scores.slots) > 0)
            if len({own.sizes for own in statements}) == 1:
                self._sizes, self._shape = statements[0].sizes, table.shape_of(statements[0]) or ()
                self._cells = table.cells[scores.first_terms] - 1
        elif outcome := log_likelihood(with_sample(self._result)).matched:
            self._sizes, self._shape = (
                self._result.program.data[outcome.name].dims,
                outcome.values.shape,
            )
            self._cells = np.flatnonzero(outcome.is_observed)

    def groups(self, by: Any) -> Indices:
        """Each observation's group, counted from 0."""
        self.check_rows_can_go(one_at_a_time=False, by_group=by is not None)
        if by is None:
            return np.arange(len(self.scores))
        return groups_of(self._result, by, self._sizes, self._shape, self._cells).codes.astype(
            np.intp
        )

    def check_rows_can_go(self, *, one_at_a_time: bool, by_group: bool = False) -> None:
        try:
            table = self.scores.table or (
                None if self._result.program.bundled else terms_of(self._result, self._purpose)
            )
        except ModelError:  # then only whole rows can go, and that is checked by numbers
            return
        if table is None:
            return
        chosen = (
            table.is_observed if self.scores.table is None else np.asarray(self.scores.slots) > 0
        )
        if not by_group and (series := chosen & table.each("is_recursive")).any():
            reason = (
                "Each observation here rests on earlier ones, so one that is left out would still "
                "shape the others. Leave out whole series, with kfold(by=...), or use loo()."
            )
            raise table.refusal(self._purpose, series, reason)
        if not one_at_a_time and (joint := chosen & table.each("is_conditional")).any():
            reason = (
                "One density holds all these observations. Use loo(), with refit=True if need be."
            )
            raise table.refusal(self._purpose, joint, reason)

    def without(self, held_out: list[Indices]) -> tuple[Program, list[StanData]]:
        program, data = self._result.program, self._result.data
        if mask := entry_of(program).observed_mask:
            return program, [self._masked(mask, own) for own in held_out]
        self._is_cut = self._can_cut(held_out)
        if self._is_cut:
            return program, [self._cut(own) for own in held_out]
        if not self.scores.table:
            self.scores = self._derived_alike()
        scores, table = self.scores, self.scores.table
        assert table
        companion, chosen = table.evaluator.companion, np.asarray(scores.slots) > 0
        if fault := companion.leak:
            raise refusal(program, self._purpose, fault)
        if companion.centred_by & {own.outcome for own in table.used(chosen)}:
            reason = (
                "The program takes a summary of this outcome, such as its mean, which would hold "
                "the observations that are left out. Give that summary as data."
            )
            raise table.refusal(self._purpose, chosen, reason)
        folds = Program(folds_source(program, self._purpose), f"{program.name}, for folds")
        datasets, counts = [], np.bincount(scores.columns)
        for own in held_out:
            shares = np.append(
                1, 1 - np.bincount(scores.columns[own], minlength=len(counts)) / counts
            )
            added = {"bkc_terms": np.asarray(len(table)), "bkc_kept": shares[scores.slots]}
            datasets.append(replace(data, values=data.values | added))
        self._check_folds(folds, datasets[0], table)
        return folds, datasets

    def scored(self, refit: Result, held_out: Indices) -> Array:
        """The log likelihood of the observations that were left out, as (draw, observation)."""
        whole = replace(self._result, draws=refit.draws, sampler={}, settings=refit.settings)
        if not (table := self.scores.table):
            return own_scores(whole, self._purpose).values(held_out)
        evaluator = Evaluator.of(whole, table.evaluator.companion, self._purpose)
        if self._is_cut:
            evaluator = replace(evaluator, fitted=refit.data.values)
        again = replace(table, evaluator=evaluator)
        slots = np.asarray(self.scores.slots)
        offsets = np.bincount(slots, again.log_jacobians).astype(float)[1:][self.scores.columns]
        return replace(self.scores, result=whole, evaluator=evaluator, offsets=offsets).values(
            held_out
        )

    def _masked(self, mask: str, held_out: Indices) -> StanData:
        data = self._result.data
        observed = data.values[mask].copy()
        observed.flat[self._cells[held_out]] = 0
        return replace(data, values=data.values | {mask: observed})

    # Taking rows out

    def _rows(self, chosen: Indices) -> Indices:
        return np.unique(self._cells[chosen] // np.prod(self._shape[1:], dtype=int))

    def _others(self, held_out: Indices) -> Indices:
        return np.setdiff1d(np.arange(len(self.scores)), held_out)

    def _cut(self, held_out: Indices) -> StanData:
        data, size = self._result.data, self._sizes[0]
        rows = np.setdiff1d(np.arange(self._shape[0]), self._rows(held_out))
        values = rows_of(self._result.program.data, data.values, size, rows, 0)
        labels = {name: own for name, own in data.labels.items() if name != size}
        return replace(data, values=values | {size: np.asarray(len(rows))}, labels=labels)

    def _can_cut(self, held_out: list[Indices]) -> bool:
        """If no parameter counts those rows, and the other rows keep their scores without them."""
        program, table = self._result.program, self.scores.table
        if not self._shape or self._sizes[0] not in program.data or np.any(self._cells < 0):
            return False
        size = self._sizes[0]
        sizes = (own.node for variable in program.parameters.values() for own in variable.sizes)
        counted = program.flow.rests_on(*sizes)
        if size in counted or any(
            size in program.data[name].dims for name in counted & program.data.keys()
        ):
            return False
        if any(np.isin(self._rows(own), self._rows(self._others(own))).any() for own in held_out):
            return False
        if table and np.any(table.is_observed & (np.asarray(self.scores.slots) == 0)):
            return False
        if table and table.each("is_conditional").any():
            return True
        few = some_draws(self._result, _CHECKED_DRAWS)
        cut = replace(few, data=self._cut(held_out[0]))
        try:
            if table:
                whole = Evaluator.of(few, table.evaluator.companion, self._purpose)
                before = replace(self.scores, evaluator=whole).values()
                after = derived_scores(
                    cut, TermTable.of(replace(whole, values=cut.data.values)), self._purpose, None
                ).values()
            else:
                before, after = (own_scores(own, self._purpose).values() for own in (few, cut))
        except BayeskitError:
            return False
        before = before[:, self._others(held_out[0])]
        return before.shape == after.shape and np.allclose(before, after, 1e-6, 1e-6)

    # Leaving terms out

    def _derived_alike(self) -> Scores:
        """The derived scores, if they are the program's own."""
        derived = derived_scores(
            self._result, terms_of(self._result, self._purpose), self._purpose, None
        )
        picks = spread_over(self.scores.count, _CHECKED_DRAWS)
        ours, theirs = derived.values(picks=picks), self.scores.values(picks=picks)
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, 1e-6, 1e-6):
            raise ModelError(
                f"{self._purpose} cannot leave out what log_lik scores, since its entries are "
                "neither rows of the data that stand alone nor the terms of the model block. "
                "Without log_lik, those terms are left out."
            )
        return derived

    def _check_folds(self, folds: Program, data: StanData, table: TermTable) -> None:
        """The companion's log density must be the program's, less the terms that are left out."""
        result, evaluator = self._result, table.evaluator
        picks = spread_over(evaluator.count, _CHECKED_DRAWS)
        shares, slots = np.unique(data.values["bkc_kept"], return_inverse=True)
        found = evaluator.run(Mode.AS_WRITTEN, picks, slots + 1)
        wanted = found.columns @ shares + found.totals[:, 1:].sum(axis=1)
        with open_session(folds, data.values, evaluator.seed, Progress(None)) as session:
            is_same = differ_by_a_constant(folds, own_log_density(result, picks, session), wanted)
        if not is_same:
            reason = "Its terms could not be left out one by one. Use loo()."
            raise table.refusal(self._purpose, table.is_observed, reason)
