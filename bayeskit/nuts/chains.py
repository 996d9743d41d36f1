"""NUTS in parallel chains."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.outputs import Collector, Output, positions
from bayeskit.cmdstan.session import Session, Start
from bayeskit.errors import SamplingError
from bayeskit.limits import usable_cores
from bayeskit.nuts import retries
from bayeskit.nuts.pilot import plan_warmup
from bayeskit.nuts.plan import Plan
from bayeskit.settings import Settings
from bayeskit.tuning.rewritten import Rewritten


@dataclass(frozen=True)
class Run:
    """The draws, the settings that were really used, and each chain's last row."""

    output: Output
    settings: Settings
    plan: Plan
    last_rows: list[NDArray[np.float64]]

    def ends(self, parameters: Collection[str]) -> list[Start]:
        return positions(self.output.header, self.last_rows, parameters)


def sample(
    session: Session,
    settings: Settings,
    starts: Sequence[Start],
    attempt: int,
    rewritten: Rewritten | None,
) -> Run:
    """Each `attempt` uses random numbers of its own. `session` may be that of `rewritten`."""
    at_once = settings.parallel_chains or max(usable_cores() // settings.threads_per_chain, 1)
    # Whatever runs first gets stream 0, and so the random starts of plain CmdStan with this seed.
    plan = plan_warmup(session, settings, starts, at_once, 100 * attempt, rewritten)
    stream = 100 * attempt + (99 if plan.piloted else 0)
    keep = rewritten.kept(settings.parameters) if rewritten else settings.parameters
    while not (run := _follow(plan, session, settings, at_once, stream, keep)):
        plan, stream = retries.after_divergence(plan), stream - 1
    return run


def _follow(
    plan: Plan,
    session: Session,
    settings: Settings,
    at_once: int,
    stream: int,
    keep: Collection[str] | None,
) -> Run | None:
    """Run the chains, or return None if the run was dropped at a divergence."""
    lowered_adapt_delta = retries.lowered_adapt_delta(settings, plan)
    iterations = plan.iterations + settings.draws * settings.thin
    collector = Collector(settings.chains, settings.draws, keep)
    diverged, offsets = threading.Event(), defaultdict[Path, int](int)

    def watch(done: int, path: Path) -> None:
        advance(done)
        if lowered_adapt_delta and path.exists():
            is_found, offsets[path] = csv_files.divergence_after(path, offsets[path])
            if is_found:
                diverged.set()
                raise InterruptedError

    def run_group(group: dict[int, Start]) -> list[NDArray[np.float64]]:
        is_followed = lowered_adapt_delta or session.progress.wanted is not False
        paths = session.run_chains(
            plan.method(len(group), iter_sampling=iterations - plan.iterations, thin=settings.thin),
            group,
            stream=stream,
            refresh=max(iterations // 25, 1) if is_followed else 0,
            advance=watch,
        )
        for path in paths:
            watch(0, path)
        last_rows = list(map(collector.add, group, paths))
        for path in paths:
            path.unlink()
        return last_rows

    # Side by side, each chain has its own process, so that a slow one holds up no other.
    groups = session.share_out(plan.starts, 1 if at_once == 1 else settings.chains)
    title = "Sampling 1 chain" if settings.chains == 1 else f"Sampling {settings.chains} chains"
    try:
        with session.progress.bar(title, settings.chains * iterations) as advance:
            ends = session.scratch.each(run_group, groups, at_once)
    except (InterruptedError, SamplingError):  # the latter from the chains that were stopped too
        if diverged.is_set():
            return None
        raise
    used = replace(
        settings,
        warmup=plan.piloted + plan.iterations,
        metric=plan.metric,
        adapt_delta=plan.adapt_delta,
        max_treedepth=plan.max_treedepth,
    )
    return Run(collector.output(), used, plan, [row for rows in ends for row in rows])
