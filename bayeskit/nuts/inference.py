"""Sample, check, and sample again where `retries` says so."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayeskit.assembly import assemble, data_to_run
from bayeskit.bundled.entries import entry_of
from bayeskit.cmdstan.session import Start, open_session
from bayeskit.data.check import StanData
from bayeskit.language.program import Program
from bayeskit.nuts import retries
from bayeskit.nuts.chains import sample
from bayeskit.nuts.starts import explaining_starts
from bayeskit.posterior.diagnostics import (
    diagnose,
)
from bayeskit.posterior.result import FIXED, NUTS, Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings


def run_nuts(
    program: Program,
    data: StanData,
    asked: Settings,
    starts: Sequence[Start],
    progress: Progress,
    request: str = "",
) -> Result:
    data = data_to_run(program, data, asked)
    settings = asked
    if asked.pilot:
        adapt_delta = asked.adapt_delta or entry_of(program).adapt_delta
        warmup = entry_of(program).warmup(data.values) if asked.warmup is None else asked.warmup
        settings = replace(asked, adapt_delta=adapt_delta, warmup=warmup)
    random = np.random.default_rng(asked.seed)
    starts = [{**entry_of(program).random_start(data.values, random), **own} for own in starts]
    reruns: list[str] = []
    with open_session(
        program, data.values, asked.seed, progress, asked.threads_per_chain
    ) as session:
        while True:
            with explaining_starts(session, starts):
                run = sample(session, settings, starts, attempt=len(reruns))
            notes = [f"Warm-up: {run.plan.description}."] if run.plan.description else []
            algorithm = NUTS if run.settings.metric else FIXED
            facts = {"algorithm": algorithm, "notes": notes + reruns, "request": request}
            result = assemble(data, run.settings, session, run.output, **facts)
            verdict = diagnose(result)
            changes = retries.changes_for_rerun(asked, run.plan, result, verdict)
            if not changes or len(reruns) == retries.MAX_RERUNS:
                return result
            reruns.append(retries.explain(len(reruns) + 1, verdict, changes))
            progress.say(reruns[-1])
            settings, starts = replace(settings, **changes), run.ends(program.parameters)
            if not settings.pilot:
                settings = replace(settings, warmup=asked.warmup)
            del run, result  # or two sets of draws would be in memory at once
