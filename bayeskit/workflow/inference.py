"""Sample, check, and sample again where the warm-up was at fault or more was asked for.

Draws of different attempts are never pooled. A new attempt starts where the last one ended, so
chains in separate modes stay apart and the fit is still flagged.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from bayeskit.data.check import StanData
from bayeskit.engine.sampling import sample
from bayeskit.engine.session import Start, open_session
from bayeskit.model import Model
from bayeskit.posterior.diagnostics import (
    MAX_RHAT,
    MIN_ESS_PER_CHAIN,
    Diagnosis,
    diagnose,
    energy_fraction,
)
from bayeskit.posterior.result import FIXED, NUTS, Result
from bayeskit.progress import Progress
from bayeskit.settings import STANDARD_WARMUP, Settings
from bayeskit.workflow.assembly import assemble, data_to_run

MAX_RERUNS = 3
MAX_GROWTH = 20


def run_nuts(
    model: Model,
    data: StanData,
    asked: Settings,
    starts: Sequence[Start],
    progress: Progress,
    request: str = "",
) -> Result:
    data = data_to_run(model, data, asked)
    settings = asked
    if asked.pilot:
        adapt_delta = asked.adapt_delta or model.entry.adapt_delta
        warmup = model.entry.warmup if asked.warmup is None else asked.warmup
        settings = replace(asked, adapt_delta=adapt_delta, warmup=warmup)
    reruns: list[str] = []
    with open_session(
        model.program, model.name, data.values, asked.seed, progress, asked.threads_per_chain
    ) as session:
        while True:
            run = sample(session, settings, starts, attempt=len(reruns))
            notes = [f"Warm-up: {run.plan.description}."] if run.plan.description else []
            algorithm = NUTS if run.settings.metric else FIXED
            facts = {"algorithm": algorithm, "notes": notes + reruns, "request": request}
            result = assemble(model, data, run.settings, session, run.output, **facts)
            verdict = diagnose(result)
            changes = _toward_target(asked, run.settings, verdict)
            was_short = asked.warmup is None and run.plan.iterations < STANDARD_WARMUP
            if algorithm == NUTS and was_short and _doubts_warmup(result, verdict):
                changes = {"pilot": False} | changes
            if not changes or len(reruns) == MAX_RERUNS:
                return result
            reruns.append(_explain(len(reruns) + 1, verdict, changes))
            progress.say(reruns[-1])
            settings, starts = replace(settings, **changes), run.ends(model.program.parameters)
            if not settings.pilot:
                settings = replace(settings, warmup=asked.warmup)
            del run, result  # or two sets of draws would be in memory at once


def _doubts_warmup(result: Result, verdict: Diagnosis) -> bool:
    """Whether the full warm-up might mend a fault, or bring one to light.

    A few divergences are no reason: to rerun until they happen not to show would hide them. Nor is
    a low ESS in a run too short to reach the limit.
    """
    chains, draws = result.draws.shape
    is_grave = verdict.divergences > chains * draws / 100 or verdict.max_rhat > 1.1
    if is_grave or verdict.problems.keys() & {"treedepth", "stuck"}:
        return True
    if draws < 500:
        return False
    # A low E-BFMI marks a funnel. There a low ESS is the model's own, and a second try could only
    # hide it; while a narrow pass may mean that our longer steps never entered the neck.
    margin = verdict.min_ess / (MIN_ESS_PER_CHAIN * chains)
    if margin < 1.75 and energy_fraction(result.sampler["energy__"]).mean() < 0.7:
        return margin >= 1
    # With fewer than four chains, R-hat is often past its limit by chance alone.
    chains_disagree = verdict.max_rhat - 1 > (MAX_RHAT - 1) * max(4 / chains, 1)
    return chains_disagree or bool(verdict.problems.keys() & {"bulk_ess", "tail_ess"})


def _toward_target(asked: Settings, used: Settings, verdict: Diagnosis) -> dict[str, Any]:
    """The stronger settings that `min_ess` calls for. What the user set stays as it is."""
    changes: dict[str, Any] = {}
    if not asked.min_ess:
        return changes
    if verdict.divergences and not asked.adapt_delta and (used.adapt_delta or 0) < 0.999:
        changes["adapt_delta"] = next(d for d in (0.95, 0.99, 0.999) if d > (used.adapt_delta or 0))
    if "treedepth" in verdict.problems and not asked.max_treedepth:
        changes["max_treedepth"] = min(used.treedepth_limit + 2, 14)
    is_short = bool(verdict.problems.keys() & {"rhat", "bulk_ess", "tail_ess", "min_ess", "short"})
    if is_short and not verdict.max_rhat > 1.5:
        growth = max(1.3 * asked.min_ess / verdict.min_ess if verdict.min_ess > 0 else 0, 2)
        changes["draws"] = min(math.ceil(used.draws * growth), MAX_GROWTH * asked.draws)
    return {name: value for name, value in changes.items() if value != getattr(used, name)}


def _explain(number: int, verdict: Diagnosis, changes: Mapping[str, Any]) -> str:
    faults = f"failed: {', '.join(verdict.problems)}" if verdict.problems else "a narrow pass"
    now = (f"{k}={v}" if k != "pilot" else "the standard warm-up" for k, v in changes.items())
    return (
        f"Run {number} was discarded ({faults}; {verdict.divergences} divergences, ESS "
        f"{verdict.min_ess:.0f}, R-hat {verdict.max_rhat:.3f}) and redone with {', '.join(now)}."
    )
