"""The user's program with its likelihood left out: all of it for the prior, or some for a fold."""

from collections.abc import Callable
from functools import partial

from bayeskit.companions import harness
from bayeskit.companions.description import Fault, Role, UnreadableError
from bayeskit.companions.editing import name_of, prefixed
from bayeskit.companions.entries import Entries
from bayeskit.companions.reading import Reading
from bayeskit.companions.scoring import added_to, by_row
from bayeskit.companions.terms import Form, Term, summed
from bayeskit.companions.units import Unit, with_loops
from bayeskit.language.program import Program
from bayeskit.language.source import Source
from bayeskit.language.tree import Node
from bayeskit.language.unparse import code, operand
from bayeskit.rewrites.draft import Draft
from bayeskit.rewrites.statements import (
    adds_to_density,
    bodies,
    leaves,
    mapped,
    names_in,
    unconstrained,
    written,
)

_COPY = "bkc_own_"


def write_prior(program: Program) -> tuple[Source, set[str]]:
    """The program, and the parameters that some prior is about."""
    reading = Reading(program, is_frozen=False)
    if fault := reading.unclear() or reading.leak() or reading.imputed():
        raise UnreadableError(fault)
    terms, covered = reading.terms, set()
    for term in terms.of(Role.PRIOR, Role.POPULATION):
        subjects = [own.variate for own in terms.densities(term.value)] or [term.value]
        covered |= terms.sources.rests_on(*subjects)
    texts = {term.statement: "" for term in terms.of(Role.LIKELIHOOD, Role.CONSTANT)}
    mixed = [own for own in reading.units if own.carried and own.carried.is_partial]
    for unit in mixed:
        if unit.form != Form.ENTRIES or not unit.first.density or not unit.carried:
            reason = "Some entries here are data and some are parameters. Write them apart."
            raise UnreadableError(Fault(unit.first.statement.start, reason))
        entries = Entries(unit.first.density, reading.draft.types)
        cell = entries.bound(unit.carried.cells, "c")
        texts[unit.first.statement] = f"""{{ int bkc_n = {entries.count}; {entries.opening}
            for (bkc_i in 1 : bkc_n) if (is_nan({cell})) target += {entries.score}; }}"""
        covered |= terms.sources.rests_on(unit.variate)
    outcomes = {own.carried.outcome for own in mixed if own.carried}
    return _finished(reading, texts, outcomes, lambda own: own), covered


def write_folds(program: Program) -> Source:
    """Each term is multiplied by its entry of the data `bkc_kept`."""
    reading = Reading(program, is_frozen=False)
    draft = reading.draft
    texts = {
        term.statement: _kept_in_loop(term, draft) if unit.form == Form.LOOP else _kept(unit, draft)
        for unit in reading.units
        for term in unit.terms
    }

    def counting(unit: Unit, body: Node) -> list[Node]:
        count = f"num_elements({code(unit.variate)})" if _is_several(unit, draft) else "1"
        opening = f"real bkc_share = bkc_kept[bkc_t + 1]; bkc_t += {count};"
        return [*draft.parsed(opening, body.start), body]

    draft.append("data", "int bkc_terms; vector[bkc_terms] bkc_kept;", 0)
    counted = partial(with_loops, units=reading.units, change=counting)
    return _finished(reading, texts, set(), counted, "int bkc_t = 0;")


def _kept_in_loop(term: Term, draft: Draft) -> str:
    return f"""if (bkc_share > 0) {{
        real bkc_added = 0; {added_to("bkc_added", term, draft.types)}
        target += bkc_share * {term.weight_text} * bkc_added; }}"""


def _is_several(unit: Unit, draft: Draft) -> bool:
    kind = draft.types.of(unit.variate)
    return bool(unit.carried and kind and kind.rank)


def _kept(unit: Unit, draft: Draft) -> str:
    term, share = unit.first, "bkc_kept[bkc_t + bkc_i]"
    weight = term.weight_text
    loop, last = "", "bkc_n"
    if unit.form == Form.ENTRIES and term.density:
        entries = Entries(term.density, draft.types)
        count, opening, score = entries.count, entries.opening, entries.score
    elif unit.form == Form.ROWS and term.density:
        loop, row, arguments = by_row(term.density, draft.types)
        variate, last, opening = operand(unit.variate) + row, "1", ""
        count = f"num_elements({variate})"
        score = f"{term.density.family}_{term.density.suffix}({variate} | {', '.join(arguments)})"
    elif unit.form == Form.VECTOR:
        count, score = f"num_elements({code(unit.variate)})", "bkc_values[bkc_i]"
        opening = f"vector[bkc_n] bkc_values = to_vector({code(summed(term.value))});"
    else:
        reason = "No observation can be left out of this statement alone. Use loo()."
        raise UnreadableError(Fault(term.statement.start, reason))
    return f"""{loop} {{ int bkc_n = {count}; {opening}
        for (bkc_i in 1 : {last}) if ({share} > 0) target += {share} * {weight} * {score};
        bkc_t += bkc_n; }}"""


def _finished(
    reading: Reading,
    texts: dict[Node, str],
    shadowed: set[str],
    change: Callable[[Node], Node],
    opening: str = "",
) -> Source:
    draft, outcomes = reading.draft, reading.terms.outcomes
    blocks, before = draft.blocks, draft.blocks["transformed parameters"]
    added = {term.statement for term in reading.terms.all}
    has_terms = any(own in added for outermost in before for own, _ in leaves(outermost))
    statements = outcomes.shadowed(
        draft.sampled if has_terms or shadowed else blocks["model"], shadowed
    )

    def replacement(statement: Node) -> list[Node]:
        if statement in texts:
            return draft.parsed(texts[statement], statement.start)
        if statement.kind == "declaration":
            return [unconstrained(statement)]
        return [] if statement.text == "jacobian" else [statement]

    model = [change(own) for own in mapped(statements, replacement)]
    if has_terms or shadowed:  # the model block gets a copy of those statements
        model = [prefixed(own, _COPY, draft.declared("transformed parameters")) for own in model]
    blocks["transformed parameters"] = mapped(before, lambda own: [] if own in added else [own])
    blocks["model"] = [*draft.parsed(opening, 0), *_without_idle(model)]
    given = [own for own in blocks["data"] if name_of(own) in shadowed]
    shadows = [new for own in given for new in outcomes.shadow_of(own)]
    blocks["transformed data"] = [
        *shadows,
        *outcomes.shadowed(blocks["transformed data"], shadowed),
    ]
    if any(texts.values()):
        blocks["functions"] += draft.parsed(harness.helpers(), 0, "functions")
    return draft.finished()


def _without_idle(statements: list[Node]) -> list[Node]:
    """Drop the local variables that only the likelihood needed."""
    while True:
        read: set[str] = set()
        for outermost in statements:
            for statement, around in leaves(outermost):
                heads = (
                    part
                    for own in around
                    for n, part in enumerate(own.parts)
                    if n not in bodies(own)
                )
                read |= names_in(statement, *heads) - written(statement)

        def kept(statement: Node, read: set[str] = read) -> list[Node]:
            is_idle = written(statement) and not written(statement) & read
            return [] if is_idle and not adds_to_density(statement) else [statement]

        fewer = mapped(statements, kept)
        if fewer == statements:
            return statements
        statements = fewer
