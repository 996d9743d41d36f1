"""Which data a program's `log_lik` scores, going by its text."""

import re
from itertools import accumulate
from typing import NamedTuple

from bayeskit.language.program import Program
from bayeskit.language.source import NESTING

_KEEPING_SCALE = "to_|append_|rep_|sub_|(?:mean|head|tail|segment|block|col|row) "
_RESCALING = rf"\b(?!{_KEEPING_SCALE})\w+(?= \()|[*/^](?: \d\S*)?"
_SHIFT = r"- \w+\b(?! \()(?: \.?[*/] \w+\b(?! \())*"


class Scoring(NamedTuple):
    """`transform` holds what is done to the outcome with no Jacobian to make up for it.

    `censoring` are the data that choose between a density and a tail probability.
    """

    outcomes: list[str]
    trials: list[str]
    censoring: list[str]
    transform: set[str]


def scoring(program: Program) -> Scoring:
    text = " ".join(program.source.tokens)
    calls = re.findall(r"log_lik [^;]*?(\w+_lu?p[dm]f) (\( ([^|;]*)\| ([^,;]*)[^;]*);", text)
    variates = [variate for _, _, variate, _ in calls]
    if not calls:
        found = re.findall(r"[;{})] ([^;{}()]*) ~ |_lu?p[dm]f \( ([^|;]*)\|", text)
        variates = ["".join(alternatives) for alternatives in found]
    definitions = program.definitions()
    variates = [_in_terms_of_data(variate, definitions) for variate in variates]
    is_adjusted = re.search(r"log_lik (\[[^\]]*\] )?([-+]=|= log_lik) (?![^;]*_lu?p[dm]f)", text)
    trials = [first for family, _, _, first in calls if re.match("(beta_)?binomial", family)]
    transform = {
        step
        for (family, rest, _, _), variate in zip(calls, variates, strict=False)
        if family.endswith("df") and _is_one_call(rest.split()) and not is_adjusted
        for step in re.findall(_RESCALING, variate)
    }
    lines = [line for line in text.split(";") if "log_lik" in line.split()]
    conditions = [re.split(r"_l(?:u?p[dm]f|c?cdf) ", line)[0] for line in lines]
    has_tails = any(re.search(r"_lc?cdf ", line) for line in lines)
    return Scoring(
        program.replicated or _data_in(variates, program),
        _data_in(trials, program),
        [name for name in _data_in(conditions, program) if has_tails and program.data[name].sizes],
        transform,
    )


def _in_terms_of_data(variate: str, definitions: list[tuple[str, str]]) -> str:
    """The variate, followed by the definitions that it rests on. Shifts are left out."""
    texts, waiting = [variate], list(definitions)
    for position, text in enumerate(texts):  # which grows
        texts[position] = re.sub(_SHIFT, "", " ".join(_without_indices(text).split()))
        words = texts[position].split()
        texts += [value for name, value in waiting if name in words]
        waiting = [(name, value) for name, value in waiting if name not in words]
    return " ".join(texts)


def _is_one_call(tokens: list[str]) -> bool:
    return all(accumulate(NESTING.get(token, 0) for token in tokens[:-1]))


def _without_indices(text: str) -> str:
    return re.sub(r"\[[^\]]*\]", " ", text)


def _data_in(texts: list[str], program: Program) -> list[str]:
    words = _without_indices(" ".join(texts)).split()
    return [name for name in program.data if name in words and name not in program.sizes]
