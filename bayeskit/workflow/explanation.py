"""Show what was derived from a program."""

import pandas as pd

from bayeskit.errors import OptionError
from bayeskit.language.program import Program
from bayeskit.workflow.evaluation import checks_of, written_once
from bayeskit.workflow.folds import folds_source
from bayeskit.workflow.priors import prior_source


def statements(program: Program) -> pd.DataFrame:
    def write() -> list[tuple[int, str, str]]:
        from bayeskit.companions.reading import Reading

        found = []
        for term in Reading(program, is_frozen=False).terms.all:
            place = program.source.place(term.statement.start)
            found.append((place.line, str(term.role), program.source.excerpt(place).strip()))
        return list(dict.fromkeys(found))

    rows = written_once(program, "statements", "The split", write)
    return pd.DataFrame(rows, columns=["line", "role", "code"])


def companion_code(program: Program, kind: str) -> str:
    if kind == "checks":
        return checks_of(program, "A companion").source.code
    if kind == "prior":
        return prior_source(program)[0].code
    if kind == "folds":
        return folds_source(program, "A companion").code
    raise OptionError(f"kind is {kind!r}, but must be 'checks', 'prior' or 'folds'.")
