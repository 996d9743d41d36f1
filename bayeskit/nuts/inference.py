"""Sample, check, and sample again where `retries` says so."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayeskit.assembly import assemble, data_to_run
from bayeskit.bundled.entries import entry_of
from bayeskit.cmdstan import csv_files
from bayeskit.cmdstan.outputs import check_memory, kept_columns
from bayeskit.cmdstan.session import Session, Start, method_arguments, open_session
from bayeskit.data.check import StanData
from bayeskit.errors import BayeskitError
from bayeskit.language.program import Program
from bayeskit.nuts import retries
from bayeskit.nuts.chains import sample
from bayeskit.nuts.metric import count_numbers
from bayeskit.nuts.starts import explaining_starts
from bayeskit.posterior.diagnostics import diagnose
from bayeskit.posterior.result import FIXED, NUTS, Result
from bayeskit.progress import Progress
from bayeskit.settings import Settings
from bayeskit.tuning.agreement import DisagreementError
from bayeskit.tuning.opening import Built, build_both, open_rewritten
from bayeskit.tuning.rewritten import Rewritten

# With no effects and fewer numbers than this in the data, the check costs what a rewrite gains.
_SMALL_DATA = 200


def run_nuts(
    program: Program,
    data: StanData,
    asked: Settings,
    starts: Sequence[Start],
    progress: Progress,
    request: str = "",
) -> Result:
    data = data_to_run(program, data, asked)
    random = np.random.default_rng(asked.seed)
    starts = [{**entry_of(program).random_start(data.values, random), **own} for own in starts]
    rewrite, fault = _rewrite_to_run(program, data, asked, progress)
    threads = asked.threads_per_chain
    with open_session(program, data.values, asked.seed, progress, threads) as session:
        if rewrite or any(None in own.shape(data.values) for own in program.outputs.values()):
            with explaining_starts(session, starts):
                header = _header(session, starts[0])
            check_memory(asked.chains, asked.draws, len(kept_columns(header, asked.parameters)))
        if rewrite:
            try:
                with open_rewritten(rewrite, session, header) as rewritten:
                    facts = {"request": request, "rewritten_code": rewrite.source.code}
                    return _until_it_stands(session, rewritten, data, asked, starts, **facts)
            except BayeskitError as error:  # a fault of the user's will show again, in their terms
                fault = str(error) if isinstance(error, DisagreementError) else "it failed to run"
        notes = [f"Sampled as written. A rewrite was dropped, as {fault}."] if fault else []
        with explaining_starts(session, starts):
            return _until_it_stands(session, None, data, asked, starts, notes, request=request)


def _rewrite_to_run(program: Program, data: StanData, asked: Settings, progress: Progress) -> Built:
    if not (asked.rewrite and asked.has_pilot and program.has_parameters(data.values)):
        return Built()
    built = build_both(program, progress, threads=asked.threads_per_chain > 1)
    size = count_numbers(data.values)
    is_idle = built.rewrite and not built.rewrite.hierarchy.effects and size < _SMALL_DATA
    return Built() if is_idle else built


def _header(session: Session, start: Start) -> list[str]:
    """The columns of the output, for where only Stan can work out a size."""
    probe = method_arguments("Sampler", iter_sampling=0, iter_warmup=0, fixed_param=True)
    return csv_files.read_header(session.run(probe, start))


def _until_it_stands(
    written: Session,
    rewritten: Rewritten | None,
    data: StanData,
    asked: Settings,
    starts: Sequence[Start],
    notes: Sequence[str] = (),
    **facts: Any,
) -> Result:
    settings, entry = replace(asked, rewrite=bool(rewritten)), entry_of(written.program)
    if asked.pilot:
        warmup = entry.warmup(data.values) if asked.warmup is None else asked.warmup
        adapt_delta = asked.adapt_delta or entry.adapt_delta(data.values)
        settings = replace(settings, adapt_delta=adapt_delta, warmup=warmup)
    session, starts = (
        (rewritten.session, rewritten.starts(starts)) if rewritten else (written, starts)
    )
    reruns: list[str] = []
    while True:
        run = sample(session, settings, starts, len(reruns), rewritten)
        output = rewritten.restore(run.output, settings.parameters) if rewritten else run.output
        facts["notes"] = [rewritten.description] if rewritten else list(notes)
        if run.plan.description:
            facts["notes"].append(f"Warm-up: {run.plan.description}.")
        facts["notes"] += reruns
        facts["algorithm"] = NUTS if run.settings.metric else FIXED
        written.last_exception = session.last_exception
        result = assemble(data, run.settings, written, output, **facts)
        verdict = diagnose(result)
        changes = retries.changes_for_rerun(asked, run.plan, result, verdict)
        if not changes or len(reruns) == retries.MAX_RERUNS:
            return result
        reruns.append(retries.explain(len(reruns) + 1, verdict, changes))
        written.progress.say(reruns[-1])
        settings, starts = replace(settings, **changes), run.ends(session.program.parameters)
        if not settings.pilot:
            settings = replace(settings, warmup=asked.warmup)
        del run, output, result  # or two sets of draws would be in memory at once
