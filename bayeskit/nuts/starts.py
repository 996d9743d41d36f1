"""Why Stan found no starting point: the statement, and the variable whose density it is."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bayeskit.cmdstan.console import StartError
from bayeskit.cmdstan.session import Session, Start, method_arguments, open_session
from bayeskit.errors import BayeskitError, SamplingError, listing
from bayeskit.language.program import Program

_RANDOM_STARTS = "Unless inits say otherwise, one with no bounds starts between -2 and 2."


@contextmanager
def explaining_starts(session: Session, starts: Sequence[Start]) -> Iterator[None]:
    """Put the cause in the message of a failed start. That may take one more compile."""
    try:
        yield
    except StartError as error:
        try:
            lines = _cause(session, starts[min(error.chain, len(starts)) - 1], error)
        except BayeskitError:  # the search itself failed, and Stan's own words must do
            lines = []
        raise SamplingError("\n".join(lines) if lines else str(error)) from None


def _cause(session: Session, start: Start, error: StartError) -> list[str]:
    from bayeskit.rewrites.traced import LAST_STATEMENT, density_steps, read_report, traced

    program, source = session.program, session.program.source
    heading = f"Chain {error.chain} found no valid starting point"
    named = [source.position_in(reason) for reason in error.reasons]
    if None not in named:  # Stan names the line of an error, and none for log(0)
        return [str(error), *_advice(session, named[-1] or 0)]
    checker = traced(program)
    only_start = method_arguments("Sampler", iter_warmup=0, iter_sampling=0, adapt_engaged=False)

    def reasons(last_statement: int) -> Sequence[str]:
        values = {**session.values, LAST_STATEMENT: np.asarray(last_statement)}
        with open_session(checker, values, session.seed, session.progress) as own:
            try:
                own.run(only_start, start)
            except StartError as failure:
                return failure.reasons
        return []

    if reports := list(filter(None, map(read_report, reasons(len(source.tokens))))):
        [(position, _)] = Counter(report.position for report in reports).most_common(1)
        report = next(report for report in reports if report.position == position)
        fault = "undefined (NaN)" if report.is_nan else "zero"
        fault += f", as at {report.values}," if report.values else ""
    else:
        positions = sorted([0, *(step.statement.start for step in density_steps(program))])
        first = bisect_left(positions, True, key=lambda last: bool(reasons(last)))
        if first == len(positions):
            return []
        if not (position := positions[first]):
            return [
                f"{heading}: the gradient is not finite, even before any density is added. Look in "
                "the transformed parameters and local variables for sqrt, log or a power of 0."
            ]
        fault = "without a finite gradient, as from sqrt, log or a power of 0,"
    place = source.place(position)
    return [
        f"{heading}: {_subject(program, position)} is {fault} in {place}:",
        source.excerpt(place),
        *_advice(session, position),
    ]


def _role(program: Program, position: int) -> tuple[str, list[str], list[str]]:
    """The kind and the subjects of the statement at a token, and the parameters it rests on."""
    from bayeskit.language.roles import Roles

    steps = [s for s in program.flow.steps if s.statement.start <= position < s.statement.stop]
    steps = [step for step in steps if step.kind != "loop"]
    if not steps:
        return "other", [], []
    step = max(steps, key=lambda step: (step.statement.start, step.kind == "density"))
    behind = program.flow.rests_on(step.value)
    parameters = [name for name in program.parameters if name in behind]
    if step.kind != "density":
        return "other", [], parameters
    return *Roles(program.flow, program.sizes).of(step), parameters


def _subject(program: Program, position: int) -> str:
    kind, subjects, _ = _role(program, position)
    if kind in ("prior", "likelihood") and subjects:
        return f"the {'prior density' if kind == 'prior' else kind} of {listing(subjects)}"
    return "the density"


def _advice(session: Session, position: int) -> list[str]:
    program = session.program
    kind, subjects, parameters = _role(program, position)
    lines = []
    for name in subjects if kind == "likelihood" else []:
        values = session.values[name]
        if isinstance(values, np.ndarray) and values.size:
            lines.append(
                f"The data {name} run from {np.nanmin(values):g} to {np.nanmax(values):g}. Is any "
                "of them impossible under this distribution, as a 0 is under a lognormal?"
            )
    for name in subjects if kind == "prior" else parameters[:6]:
        variable = program.parameters[name]
        place = program.source.place(variable.position)
        lines.append(f"{name} is declared {variable.type_text} in {place}.")
    if parameters:
        lines.append(
            "Give each parameter the bounds within which this statement is valid, such as "
            f"<lower=0> for a scale and the two ends of a uniform prior. {_RANDOM_STARTS}"
        )
    return lines
