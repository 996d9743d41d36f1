"""NUTS in parallel chains."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bayeskit.engine import files
from bayeskit.engine.outputs import Collector, Output, check_memory, kept_columns, positions
from bayeskit.engine.plan import Plan
from bayeskit.engine.processes import usable_cores
from bayeskit.engine.session import Session, Start, words
from bayeskit.engine.warmup import plan_warmup
from bayeskit.settings import Settings


@dataclass(frozen=True)
class Run:
    """The draws, the settings that were really used, and each chain's last row."""

    output: Output
    settings: Settings
    plan: Plan
    last_rows: list[NDArray[np.float64]]

    def ends(self, parameters: Collection[str]) -> list[Start]:
        return positions(self.output.header, self.last_rows, parameters)


def sample(session: Session, settings: Settings, starts: Sequence[Start], attempt: int = 0) -> Run:
    """Each `attempt` uses random numbers of its own."""
    at_once = settings.parallel_chains or max(usable_cores() // settings.threads_per_chain, 1)
    if not attempt:
        _check_memory_of_unknown_sizes(session, settings, starts[0])
    # Whatever runs first gets stream 0, and so the random starts of plain CmdStan with this seed.
    plan = plan_warmup(session, settings, starts, at_once, first_stream=100 * attempt)
    iterations = plan.iterations + settings.draws * settings.thin
    collector = Collector(settings.chains, settings.draws, settings.parameters)

    def run_group(group: dict[int, Start]) -> list[NDArray[np.float64]]:
        paths = session.run_chains(
            plan.method(len(group), iter_sampling=iterations - plan.iterations, thin=settings.thin),
            group,
            stream=100 * attempt + (99 if plan.piloted else 0),
            refresh=0 if session.progress.wanted is False else max(iterations // 25, 1),
            advance=advance,
        )
        last_rows = list(map(collector.add, group, paths))
        for path in paths:
            path.unlink()
        return last_rows

    # Side by side, each chain has its own process, so that a slow one holds up no other.
    groups = session.share_out(plan.starts, 1 if at_once == 1 else settings.chains)
    title = f"Sampling {settings.chains} chain{'s' * (settings.chains > 1)}"
    with session.progress.bar(title, settings.chains * iterations) as advance:
        last_rows = [
            row for rows in session.workshop.each(run_group, groups, at_once) for row in rows
        ]
    used = replace(
        settings,
        warmup=plan.piloted + plan.iterations,
        metric=plan.metric,
        adapt_delta=plan.adapt_delta,
        max_treedepth=plan.max_treedepth,
    )
    return Run(collector.output(), used, plan, last_rows)


def _check_memory_of_unknown_sizes(session: Session, settings: Settings, start: Start) -> None:
    """Where only Stan can work out a size, have it write a header and count the columns."""
    outputs = session.program.outputs.values()
    if any(None in variable.shape(session.values) for variable in outputs):
        probe = words("Sampler", iter_sampling=0, iter_warmup=0, fixed_param=True)
        header = files.read_header(session.run(probe, start))
        scalars = len(kept_columns(header, settings.parameters))
        check_memory(settings.chains, settings.draws, scalars)
