"""The warm-up plan: a short pilot in rounds, or else Stan's standard warm-up.

The pilot is NUTS itself, from Stan's usual dispersed starts, so chains find separate modes as
they would without it. Between rounds the chains pool what they saw into a better metric, but
never a position. It ends when they have settled. All choices rest on the draws, and so on the
seed alone.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.console import StartError
from bayeskit.cmdstan.outputs import positions
from bayeskit.cmdstan.session import Session, Start, method_arguments
from bayeskit.errors import SamplingError
from bayeskit.nuts.metric import Array, count_numbers, estimate_metric, non_normality
from bayeskit.nuts.plan import Plan
from bayeskit.settings import STANDARD_DELTA, STANDARD_WARMUP, Settings
from bayeskit.tuning.packing import RAW, columns_of
from bayeskit.tuning.rewritten import PILOTING, Rewritten

_STEP_SIZE_ITERATIONS = 50  # as at the end of Stan's standard warm-up
# Iterations and tree depth of each round. Deep trees are wasted while the metric is poor.
_ROUNDS = (
    (16, 4),
    (18, 5),
    (26, 6),
    (30, 7),
    (40, 7),
    (60, 8),
    (60, 8),
    (80, 8),
    (100, 8),
    (120, 8),
)
_MAX_SPREAD = 4  # all chains' variance over that of half a chain


class _Round(NamedTuple):
    """What the chains saw, as (chain, iteration, ...) arrays."""

    log_density: Array
    positions: Array
    gradients: Array

    def part(self, chains: Any, first: int = 0) -> "_Round":
        return _Round(*(array[chains, first:] for array in self))


class _Written(NamedTuple):
    """What the chains wrote, as (chain, iteration, column). It may hold just the last iteration."""

    header: list[str]
    rows: Array


def plan_warmup(
    session: Session,
    settings: Settings,
    starts: Sequence[Start],
    at_once: int,
    first_stream: int,
    rewritten: Rewritten | None,
) -> Plan:
    """A pilot also tunes and checks a rewritten program, and raises a SamplingError if it fails."""
    standard = Plan(
        starts,
        iterations=STANDARD_WARMUP if settings.warmup is None else settings.warmup,
        metric=settings.metric or "diag_e",
        adapt_delta=settings.adapt_delta or STANDARD_DELTA,
        max_treedepth=settings.treedepth_limit,
        description="Stan's standard one",
    )
    if not session.program.has_parameters(session.values):
        return replace(standard, iterations=0, metric=None, description="")
    if not settings.has_pilot:
        return standard
    try:
        with np.errstate(all="ignore"):
            return _pilot(session, settings, standard, at_once, first_stream, rewritten)
    except (SamplingError, ValueError) as error:  # a fault of the model's own will show again
        if rewritten:
            raise error if isinstance(error, SamplingError) else SamplingError(str(error)) from None
        return replace(standard, description="Stan's standard one, as the pilot failed")


def _pilot(
    session: Session,
    settings: Settings,
    standard: Plan,
    at_once: int,
    first_stream: int,
    rewritten: Rewritten | None,
) -> Plan:
    data_size = count_numbers((rewritten.written if rewritten else session).values)
    # A unit vector's free length makes a cone, and a dense metric would aim the steps at its tip.
    has_cone = any("unit_vector" in own.type_text for own in session.program.parameters.values())
    kind = settings.metric or ("diag_e" if has_cone else None)
    # From a random start, Stan's first step of 1 leaps to values where an ODE can take a minute.
    plan = replace(standard, metric="diag_e", adapt_delta=STANDARD_DELTA, step_size=0.002)
    settled: list[_Round] = []
    if rewritten:
        rewritten.set_mode(PILOTING)
    with session.progress.bar("Piloting", sum(length for length, _ in _ROUNDS)) as advance:
        for stream, (length, depth) in enumerate(_ROUNDS, first_stream):
            plan = replace(plan, iterations=length, max_treedepth=depth)
            seen, written = _run_round(session, plan, standard, stream, at_once, bool(rewritten))
            is_settled = _has_settled(seen)
            # The first round is too short to learn from for good.
            is_tuned = is_settled and bool(settled) and plan.piloted > _ROUNDS[0][0]
            if rewritten and rewritten.has_effects and not is_tuned:
                seen, written = _retune(rewritten, seen, written)
                settled = []
            ends = positions(written.header, written.rows[:, -1], session.program.parameters)
            leaders, ends = _catch_up(
                session, seen, standard.starts, ends, at_once, is_first=not plan.piloted
            )
            advance(length)
            settled = [*settled, seen] if is_settled else []
            used = settled or [seen.part(leaders, first=length // 3)]
            seen = _Round(*(np.concatenate(parts, axis=1) for parts in zip(*used, strict=True)))
            raw = len(columns_of(written.header, RAW))
            metric = estimate_metric(
                seen.positions, seen.gradients, data_size, kind, settled=bool(settled), raw=raw
            )
            plan = replace(
                plan,
                starts=ends,
                piloted=plan.piloted + length,
                metric="dense_e" if metric.ndim == 2 else "diag_e",
                metric_file=session.write({"inv_metric": metric}),
                step_size=len(metric) ** -0.25 / 2,
            )
            if settled and seen.log_density.size >= np.clip(12 * (len(metric) - raw), 100, 220):
                adapt_delta = settings.adapt_delta or _adapt_delta(seen)
                plan = replace(
                    plan,
                    iterations=_STEP_SIZE_ITERATIONS,
                    adapt_delta=adapt_delta,
                    max_treedepth=standard.max_treedepth,
                    description=f"a pilot of {plan.piloted} iterations chose the metric, and "
                    f"{_STEP_SIZE_ITERATIONS} more the step size, with adapt_delta={adapt_delta}",
                )
                break
        else:
            # The chains go on from where they are, so a mode that one of them found is not lost.
            reason = "Stan's standard one, as the chains did not settle in the pilot"
            plan = replace(standard, starts=plan.starts, piloted=plan.piloted, description=reason)
    if rewritten:
        rewritten.verify(written.header, np.concatenate(written.rows))
    return plan


def _retune(rewritten: Rewritten, seen: _Round, written: _Written) -> tuple[_Round, _Written]:
    """The same round, in coordinates that were learnt from its leading chains' later draws."""
    is_typical = np.zeros(seen.log_density.shape, bool)
    is_typical[_leaders(seen), len(written.rows[0]) // 2 :] = True
    moved = rewritten.retune(written.header, np.concatenate(written.rows), is_typical.ravel())
    if not moved:
        return seen, written
    rows, found = (own.reshape(*is_typical.shape, -1) for own in moved)
    points, raw = seen.positions.copy(), columns_of(written.header, RAW)
    points[..., : len(raw)] = rows[..., raw]
    return _Round(found[..., 0], points, -found[..., 1:]), written._replace(rows=rows)


def _run_round(
    session: Session, plan: Plan, first: Plan, stream: int, at_once: int, every_row: bool
) -> tuple[_Round, _Written]:
    def run_group(group: dict[int, Start]) -> list[tuple[Array, list[str], Array]]:
        method = plan.method(len(group), iter_sampling=0, save_warmup=True)
        try:
            paths = session.run_chains(method, group, stream=stream, gradients=True)
        except StartError as error:  # a chain far out can round onto a bound: it starts afresh
            if group[error.chain] is first.starts[error.chain - 1]:
                raise
            return run_group(group | {error.chain: first.starts[error.chain - 1]})
        found = []
        for path in paths:
            rows = (
                csv_files.read_table(path)[1] if every_row else csv_files.read_last_row(path)[None]
            )
            table = csv_files.read_table(path.with_suffix(".gradients.csv"))[1]
            found.append((table, csv_files.read_header(path), rows))
        return found

    groups = session.scratch.each(run_group, session.share_out(plan.starts, at_once), at_once)
    tables, headers, rows = zip(*(chain for group in groups for chain in group), strict=True)
    table = np.stack(tables)
    points, _momenta, gradients = np.split(table[..., 7:], 3, axis=-1)
    return _Round(table[..., 0], points, gradients), _Written(headers[0], np.stack(rows))


def _leaders(seen: _Round) -> Any:
    heights = seen.log_density[:, -1]
    return heights >= heights.max() - (30 + seen.positions.shape[-1])


def _catch_up(
    session: Session,
    seen: _Round,
    starts: Sequence[Start],
    ends: list[Start],
    at_once: int,
    *,
    is_first: bool,
) -> tuple[Any, list[Start]]:
    """Return which chains are in the lead, and move those far behind uphill with L-BFGS.

    Each climbs its own slope, and stops short of the summit, which may be a funnel's neck.
    """
    size, heights = seen.positions.shape[-1], seen.log_density[:, -1]
    far, is_leading = 1000 + 10 * size, _leaders(seen)
    rise = heights - seen.log_density[:, seen.log_density.shape[1] // 2]
    # As with much data, where each iteration gains only a share of a vast distance.
    all_are_far = not is_first and rise[heights.argmax()] > far

    def climb(chain: int) -> Start:
        if is_leading[chain] and not all_are_far:
            return ends[chain]
        method = method_arguments(
            "Optimize",
            algorithm="lbfgs",
            init_alpha=1e-7,
            jacobian=True,
            iter=100,
            save_iterations=True,
        )
        try:
            header, steps = csv_files.read_table(session.run(method, ends[chain]))
        except SamplingError:  # as among overflows, where NUTS cannot move either: start afresh
            is_lost = heights[chain] < heights.max() - 1000 * far
            return (starts if is_lost else ends)[chain]
        goal = heights.max() - size / 2
        if all_are_far or steps[-1, 0] < goal:
            goal = steps[-1, 0] - far / 2
        step = steps[np.argmax(steps[:, 0] >= goal)]
        return positions(header, [step], session.program.parameters)[0]

    if is_leading.all() and not all_are_far:
        return is_leading, ends
    return is_leading, session.scratch.each(climb, range(len(ends)), at_once)


def _adapt_delta(seen: _Round) -> float:
    """Stan's adaptation overshoots: 0.8 gives about 0.9, as a margin against divergences.

    A normal posterior needs none. Among many parameters, their summed errors already keep the
    step well short of where any one of them diverges.
    """
    if non_normality(seen.positions, seen.gradients) < 0.1:
        return 0.62
    return 0.68 if seen.positions.shape[-1] >= 20 else STANDARD_DELTA


def _has_settled(seen: _Round) -> bool:
    """Whether the halves of all chains cover the same ground, in density and in each parameter."""
    series = np.concatenate([seen.log_density[..., None], seen.positions], axis=-1)
    half = series.shape[1] // 2
    halves = np.concatenate([series[:, :half], series[:, -half:]])
    variances = halves.var(axis=1)
    within = np.median(variances, axis=0)
    within[0] = np.quantile(variances[:, 0], 0.5, method="lower")  # or a lone chain's climb passes
    return bool(np.all(halves.var(axis=(0, 1)) < _MAX_SPREAD * within))
